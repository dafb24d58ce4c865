-- What `make examples` runs, from the top of the checkout.

local examples = require("spec.support.examples")

local passes, failures = 0, 0

local function report(name, passed, problem)
  print(passed and "ok      " .. name or ("FAILED  %s: %s"):format(name, problem))
  passes, failures = passes + (passed and 1 or 0), failures + (passed and 0 or 1)
end

for _, folder in ipairs(examples.folders()) do
  report(folder:match("examples/[^/]*$"), examples.check_folder(folder))
end
for _, page in ipairs(examples.pages()) do
  report(page, examples.check_page(page))
end
print(("%d passed, %d failed"):format(passes, failures))
os.exit(failures == 0 and 0 or 1)
