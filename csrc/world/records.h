// A snapshot's records to an image.
#ifndef SP_RECORDS_H
#define SP_RECORDS_H

#include "world/builder.h"

// Adds an entry for each record in the list. With `unclaimed`, a record whose ID is taken gives way.
// It pushes the records that it added, for sp_write_records.
void sp_add_records(SpBuilder *builder, int records, bool unclaimed);
// Writes those, whose entries start at `first`, and gives them their parents.
void sp_write_records(SpBuilder *builder, int added, uint32_t first, bool unclaimed);
// Writes the table at `index` as the record that has been begun, if it is a plain one.
void sp_write_data(SpBuilder *builder, int index, const char *what);

// assemble(records, resources, roots, registry, limits, sorted): an image. `resources` is a list of
// { name, data } in the order of their names, and `roots` one of IDs.
int sp_assemble(lua_State *L);

#endif
