// What the files of the walk share: capture.c runs it, data.c writes one record, and links.c deals with the objects
// that a record mentions.
#ifndef SP_WALK_H
#define SP_WALK_H

#include "check/proof.h"
#include "identity/identity.h"
#include "image/builder.h"

enum { SP_WALK_REQUEST = 3 }; // a stack slot

typedef struct {
  SpBuilder builder;
  SpFinder finder;
  const SpKind *record_kind;
  uint32_t next;     // the entry whose record comes next
  bool in_objects;   // an object's record is being written, so what it mentions may be its child
  bool claimed;      // sp_walk_again has found a child
  bool includes_all; // every linked object that can be spawned is walked too
  int included;      // a stack slot, or 0: the set of those that are, even without that
  uint32_t deepest;  // entries from this one on are only found, and get empty records
  uint32_t followed; // how many links have had their turn to include their targets
  int copy_size;     // how many fields the last object that was copied had
  bool shares;       // the record being written has a table that is mentioned twice
  SpProofs proofs;
  SpBuffer sources;    // what fields_in_place.c knows of each kind
  SpSightings entries; // of the objects, by address
  SpBuffer links;      // what links.c knows of each
  SpLazyList linked;   // the target of each
  SpLazyList revisits; // tables under an owning key of this record that were written earlier
  int revisited;       // stack slots that stay nil until they are needed: a set for sp_walk_again,
  int known_children;  // and what sp_push_known_children gives
} SpWalk;

// A save leaves out what is not persistent. A lenient walk finds that too, so that a load can unload it.
SP_INLINE bool sp_is_walked(const SpWalk *walk, SpClass class) {
  return walk->finder.lenient || !sp_kind_numbered(&walk->finder, class.kind)->transient;
}

// The entry of the object at `index`. If it has none, it is noted as the next, which the caller must then add.
SP_INLINE uint32_t sp_find_entry(SpWalk *walk, int index) {
  lua_State *L = walk->builder.writer.L;
  return sp_sight(L, &walk->entries, lua_topointer(L, index), sp_entry_count(walk->builder.image)) - 1;
}

// Whether a record of that many fields gets a shape. Wide ones stop when their keys have come in too many orders.
SP_INLINE bool sp_may_be_shaped(const SpWalk *walk, uint32_t count) {
  enum { MOST_LAYOUT_KEYS = 1 << 16 };
  uint32_t known = SP_COUNT(SpLayoutKey, walk->builder.writer.dictionary.layout_keys);
  return count <= SP_MAX_GATHERED || (count <= SP_MAX_FIELDS && known < MOST_LAYOUT_KEYS);
}

// links.c

// Pops the object of an entry.
void sp_hold_object(SpWalk *walk, uint32_t number, SpClass class);
uint32_t sp_queue_object(SpWalk *walk, int index, SpClass class);
bool sp_is_object(SpWalk *walk, int index, SpClass *class);
// Whether a load could make it again, and it is not what is left of an object that is in a stash.
bool sp_can_be_included(const SpWalk *walk, int index, SpClass class);
// Makes the object a child of the record being written, and returns its entry.
uint32_t sp_claim(SpWalk *walk, int index, SpClass class);
// The writer's client.
bool sp_write_object(SpWriter *writer, int index, const void *metatable);
bool sp_is_any_object(SpWriter *writer, int index);
void sp_write_ref_as_it_is(SpWriter *writer, int id);
void sp_note_met_again(SpWriter *writer, int index, uint32_t offset);
bool sp_write_known_object(SpWriter *writer, SpRawTable table, const SpScalar *key, const void *rule);
// Claims the children in `revisits`.
void sp_revisit_tables(SpWalk *walk);
// Queues the objects that only links have led to so far, and says whether there are any.
bool sp_include_linked(SpWalk *walk);
// Points each link at its entry.
void sp_resolve_links(SpWalk *walk);

// fields_in_place.c

// Writes the record of an object that has no hook, if its fields can be read in place, and returns whether it has.
bool sp_write_fields_in_place(SpWalk *walk, int object);

// data.c. Each writes the record that has been begun.

void sp_write_object_record(SpWalk *walk, int object);
void sp_write_resource_record(SpWalk *walk, int value, int resource);

#endif
