// An image's records to Lua tables, one at a time, with links to whatever the caller has for each entry.
#ifndef SP_RECORD_READER_H
#define SP_RECORD_READER_H

#include "base/compat.h"

// reader(image, targets, as_refs, registry): a function read(entry) that returns the entry's data, and with
// read(entry, table) sets it on that table instead. Tables that records share are shared in what one reader
// returns. With no registry, constants and types stay tagged.
int sp_make_record_reader(lua_State *L);

// spawn_blanks(image, entries, first, ids, id_field, metatables): from `first` on, puts in the image's `objects` a
// new table for each of the entries, with its ID and room for its record's fields. It stops at a kind whose number
// has no metatable, and returns the position where it stopped.
int sp_spawn_blanks(lua_State *L);

#endif
