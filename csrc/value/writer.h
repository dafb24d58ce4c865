// Lua values to binary.
#ifndef SP_WRITER_H
#define SP_WRITER_H

#include "base/message.h"
#include "value/dictionary.h"
#include "value/key_order.h"
#include "value/sightings.h"
#include "value/unique.h"
#include "value/vm/vm.h"

typedef struct SpWriter SpWriter;

// How a world takes part in the writing of its records. Any of these may be NULL.
typedef struct {
  // Writes a link and returns true, if the value is an object.
  bool (*write_object)(SpWriter *writer, int index, const void *metatable);
  bool (*is_object)(SpWriter *writer, int index);
  void (*write_ref)(SpWriter *writer, int id);
  // Is told of a table, or a typed value, that was written before, at `offset`.
  void (*met_again)(SpWriter *writer, int index, uint32_t offset);
  // Says whose data is being written.
  void (*say_subject)(const SpWriter *writer, SpMessage *message);
  // These two are called while tables are read in place, so they must run neither game code nor the collector. A `rule`
  // is what the client declares a value to be, or NULL; the writer only passes it on.
  // As write_object, for the table on top of the stack, which it pops if it writes it. It may leave any object to
  // write_object. `key` is the record's, under which the table lies.
  bool (*write_known_object)(SpWriter *writer, SpRawTable table, const SpScalar *key, const void *rule);
  // Whether a table of `length` entries follows its rule, as far as `values` go. Those are all of a record's; or, with
  // no layout, one item if there is any. It gives the rule for each that is a table in `inner`.
  bool (*prove)(void *prover, const void *rule, const SpLayout *layout, uint32_t length, const SpRaw *values,
                const void **inner);
  void *prover;
} SpWriterClient;

// Some of an object's fields, read in place.
typedef struct {
  uint32_t count;
  uint64_t hash; // of their layout
  const void *keys[SP_MAX_FIELDS];
  SpRaw values[SP_MAX_FIELDS];
} SpRawEntries;

typedef struct {
  SpLimits limits;
  bool sorted;        // keys in order
  bool canonical;     // equal values give equal bytes; needs `sorted`
  bool holds_foreign; // what cannot be saved is held by reference, not refused
  int complaints;     // a stack slot, or 0: it is refused in this list, and the writer goes on
} SpWriterOptions;

struct SpWriter {
  lua_State *L;
  SpWriterOptions options;
  SpWriterClient client;
  SpBuffer out;
  unsigned format; // the earliest that can hold what has been written
  SpDictionary dictionary;
  SpSightings sightings;
  SpCategories categories;
  SpKeyOrder key_order;
  SpLazyList anchors, spilled, held;
  int registry, handler;
  uint32_t subject;      // the entry that complaints are about
  bool runs_game_code;   // so tables may change, or be collected, under the walk
  bool writes_one_value; // and not a world's records, whose outermost keys come again and again
  bool reads_in_place;
  const void *rule;   // for the record that comes next
  bool is_proved;     // all that has been written of that record follows it
  int visited;        // during sp_walk_again, a set of the tables that it has been through
  SpMap open_encoded; // address -> depth, to find a typed value inside itself
  SpUniqueValues unique;
  SpBuffer frames;
  uint32_t depth, frame_room;
  int stack_room;
};

// Pushes the slots that the writer works in. `registry`, which may hold nil, names the types and constants.
void sp_writer_open(SpWriter *writer, lua_State *L, int registry);
// Readies it to go on in a new call from Lua, whose stack has the same slots.
void sp_writer_resume(SpWriter *writer, lua_State *L);
void sp_write_value(SpWriter *writer, int index);
// Writes a table as plain data, without an identity of its own.
void sp_write_copy(SpWriter *writer, int table);
// The same for a table whose metatable may make it weak, or a proxy. It may replace the table in its slot.
void sp_write_contents(SpWriter *writer, int table);
// Writes, as one table, the `count` string keys and values on top of the stack, and pops them.
void sp_write_entries(SpWriter *writer, uint32_t count);
// Makes room on the stack for that many, up to SP_MAX_FIELDS.
void sp_make_room_for_fields(const SpWriter *writer, uint32_t count);
// As sp_write_entries, for fields of the table at `object` that sp_find_chain accepts. It may decline, and write
// nothing.
bool sp_write_raw_entries(SpWriter *writer, int object, const SpRawEntries *fields);
// Shows the client everything in a value that was written before, writing nothing.
void sp_walk_again(SpWriter *writer, int index, int visited);
// Refuses the value at `index`, and says why after naming it. It returns if complaints are listed, and writes nothing.
void sp_complain_of_value(SpWriter *writer, int index, const char *why);
// Writes it as a reference, which no file can have.
void sp_hold_value(SpWriter *writer, int index);
// Holds the value at `index` for a rollback; or else refuses it.
void sp_refuse_value(SpWriter *writer, int index, const char *why);
// Fails because game code raised, with the traceback that is on top of the stack; or only complains of it.
void sp_blame_game_code(SpWriter *writer, SpMessage *subject, const char *hook);
// Completes the document in `out`.
void sp_writer_finish(SpWriter *writer);
void sp_writer_free(SpWriter *writer);

// The key under which the writer is, in the table at that depth.
SpScalar sp_writer_key(const SpWriter *writer, uint32_t depth);
// Whether the value at hand lies directly in a bind or a weak table, where a link owns nothing and may be dropped.
bool sp_writer_is_weak_place(const SpWriter *writer);
// Starts a message with the subject and the path that the writer is at.
void sp_writer_locate(const SpWriter *writer, SpMessage *message);
_Noreturn void sp_fail_size(lua_State *L, uint32_t max_bytes);

#endif
