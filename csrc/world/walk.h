// The state of one walk of live objects. Only capture.c, classify.c and live_ids.c include this.
#ifndef SP_WALK_H
#define SP_WALK_H

#include "world/builder.h"

// The arguments of capture: a world's state (lua/savepoint/world/state.lua), and a request
// (lua/savepoint/world/walks.lua).
enum { SP_STATE = 1, SP_REQUEST };

typedef struct {
  SpBuilder builder;  // first, so that the writer's client can find the rest
  bool lenient;       // it checks nothing, and holds what it cannot save
  bool in_objects;    // a live object's record is being written, so what it mentions may be its child
  bool claimed;       // sp_walk_again has found a child
  int objects, kinds; // stack slots: two lists of the image
  int id_key, kind_key, getter_key;
  int kind_of;          // the world's function, or 0
  SpIdentities entries; // of the objects, by address
  uint32_t named;       // how many entries have had their IDs read
  SpMap metatables;     // address -> what classify.c has learnt of it
  SpMap kind_numbers;   // the address of a kind's table -> its number
  SpBuffer links;       // SpPendingLink
  SpLazyList linked;    // the target of each
  SpLazyList revisits;  // tables under an owning key of this record that were written earlier
  SpLazyList revisited; // a set for sp_walk_again
} SpWalk;

typedef struct {
  uint32_t kind;
  bool inert;
} SpClass;

typedef enum { SP_NO_OBJECT, SP_AN_OBJECT, SP_A_CLASS } SpVerdict;

// Whether the table or userdata at `index`, whose metatable is given, is an object; if so it fills in `found`.
SpVerdict sp_classify(SpWalk *walk, int index, const void *metatable, SpClass *found);

// Gives each entry before `end` the ID that its object has, or was given before, if any.
void sp_read_ids(SpWalk *walk, uint32_t end);
// Indexes the objects' own IDs. They win over generated ones.
void sp_index_own_ids(SpWalk *walk, uint32_t end);
// Indexes the generated ones, makes those that are missing if the request allows, and moves the counter.
void sp_settle_ids(SpWalk *walk, uint32_t end);

#endif
