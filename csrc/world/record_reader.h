// An image's records to Lua tables, one at a time, with links to whatever the caller has for each entry.
#ifndef SP_RECORD_READER_H
#define SP_RECORD_READER_H

#include "base/compat.h"

// reader(image, targets, as_refs, registry): a function read(entry) that returns the entry's data, and with
// read(entry, table) sets it on that table instead. Tables that records share are shared in what one reader
// returns. With no registry, constants and types stay tagged.
int sp_make_record_reader(lua_State *L);

// blanks(image, id_field): a function blank(entry, id, metatable) that returns a new table, with its ID and with
// room for as many fields as its record has.
int sp_make_blanks(lua_State *L);

#endif
