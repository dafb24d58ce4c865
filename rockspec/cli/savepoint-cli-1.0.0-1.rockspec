rockspec_format = "3.0"
package = "savepoint-cli"
version = "1.0.0-1"

-- `luarocks make` builds the checkout and ignores this. `make rocks` and `luarocks new_version` replace it.
source = { url = "file://savepoint-1.0.0.tar.gz" }

description = {
  summary = "The savepoint command: look into, compare, convert and check saves",
  license = "MIT",
}

dependencies = { "savepoint == 1.0.0", "argparse >= 0.7" }

-- The command's modules are in lua/, all of which comes with the library's rock.
build = {
  type = "none",
  install = { bin = { savepoint = "bin/savepoint" } },
  copy_directories = {},
}
