-- The specs that do not run on Windows: under each reason, parts of their full names.

return {
  ["Windows has no fork"] = {
    "a forked save runs its hooks in the child",
    "a forked save neither runs the game's finalisers",
    "a forked save whose child",
    "a forked save whose walk hangs",
    "a forked save's signals",
  },
  ["its judge is tonumber, which misreads some of those floats with MinGW's strtod"] = {
    "at and beside every power of two",
  },
  ["wine shows no symbolic links"] = {
    "never puts a link in place of its own file",
    "a chain of symbolic links",
    "stays a symbolic link",
    "has a link that leads nowhere",
  },
  ["Windows has no pipes among its files"] = { "must not be a pipe", "can be read from a pipe" },
  ["Windows has no owners and modes of POSIX's kind"] = {
    "are as private as the save",
    "user's data folder are private",
    "a save by root",
    "a folder that cannot be read",
    "loads from a read-only folder",
  },
  ["Windows has no descriptors that a new file could take"] = { "closed standard stream" },
  ["Windows has no such file names"] = { "a file whose name no slot can have", "a slot that was stored as typed" },
  ["Windows has no HOME or XDG_DATA_HOME"] = { "follows XDG_DATA_HOME", "user_dir fails where there is no home" },
  ["the spec is of the POSIX system file"] = { "a build with _GNU_SOURCE" },
  ["this core has its own cJSON, which no engine can reach"] = { "allocator refuses cJSON", "no thread calls cJSON" },
}
