// Emscripten's files are in memory, and go when the page does. This makes the folder /saves last: in a browser it is
// kept in IndexedDB, and under node it is the current folder.

const onNode = typeof process === "object";
if (!onNode || process.argv.length <= 2) Module.arguments = ["game.lua", "/saves/ship.sav"];

function report(error) {
  if (error) console.error("cannot keep the saves:", error);
}

function mountSaves() {
  FS.mkdir("/saves");
  FS.mount(onNode ? NODEFS : IDBFS, { root: "." }, "/saves");
  addRunDependency("saves"); // the game must not start before its saves are back
  FS.syncfs(true, (error) => {
    report(error);
    removeRunDependency("saves");
  });
}

Module.preRun = [].concat(Module.preRun || [], mountSaves);

// This game saves once and ends. One that goes on does this after each save.
Module.postRun = () => FS.syncfs(false, report);
