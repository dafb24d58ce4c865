-- Each edits a snapshot in place. Once one has shipped, it stays as it is.

local migrations = {}

function migrations.split_soldiers(snapshot)
  for _, record in ipairs(snapshot.objects) do
    if record.kind == "Soldier" and record.data.weapon == "bow" then
      record.kind, record.data.weapon = "Archer", nil
    elseif record.kind == "Soldier" then
      record.kind = "Knight"
    end
  end
end

function migrations.give_health_a_maximum(snapshot)
  for _, record in ipairs(snapshot.objects) do
    if record.kind == "Archer" or record.kind == "Knight" then
      local data = record.data
      -- Fields still have the names that they were saved with, and in version 1 that was `hp`.
      data.health, data.hp = { now = data.health or data.hp, most = record.kind == "Knight" and 150 or 100 }, nil
    end
  end
end

return migrations
