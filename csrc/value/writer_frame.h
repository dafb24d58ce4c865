// The writer's own stack of open tables. Only the writer's files include this.
#ifndef SP_WRITER_FRAME_H
#define SP_WRITER_FRAME_H

#include "value/built_in.h"
#include "value/packed.h"
#include "value/writer.h"

// Where a frame's values come from, with the slots that it keeps above `base`.
typedef enum {
  SP_FROM_STACK,    // a small table's keys and values, all gathered
  SP_FROM_SEQUENCE, // the table at 1 to `count`: the value being written
  SP_FROM_PAIRS,    // the table's other entries, as lua_next gives them: its last key, then a batch
  SP_FROM_LISTING,  // a copy of its entries: the copy, their order, a key and a value
  SP_FROM_TYPED     // a type's name and the value that stands for it
} SpSource;

typedef struct {
  SpSource source;
  int table, base;
  uint32_t next, count;
  union {
    uint32_t order;      // SP_FROM_STACK: its layout's place in `layout_keys`, plus one; 0 for a sequence
    uint32_t keyless;    // SP_FROM_LISTING: how many entries, at the start, need no key written
    uint32_t pairs_at;   // SP_FROM_SEQUENCE and SP_FROM_PAIRS: where the pair count goes; 0 if there is none
    SpCategory category; // SP_FROM_TYPED
  };
  union {
    uint32_t batch;  // SP_FROM_PAIRS: how many keys and values are gathered
    uint32_t waiter; // SP_FROM_TYPED: the value with identity that waits for what lies directly in this, or 0
  };
  bool is_weak;      // SP_FROM_TYPED: it is a bind or a weak table
  bool in_key;       // a key is being written, and its value comes next
  int spilled;       // how many of its slots are spilled
  SpScalar key;      // the key being written, while they are
  const void *typed; // the value that an SP_FROM_TYPED frame is for
} SpWriterFrame;

SP_INLINE SpWriterFrame *sp_frame_at(const SpWriter *writer, uint32_t depth) {
  return &SP_ITEMS(SpWriterFrame, writer->frames)[depth];
}

// The slot of the gathered key that is written in turn `turn`; its value is in the next.
SP_INLINE int sp_gathered_key(const SpWriter *writer, const SpWriterFrame *frame, uint32_t turn) {
  if (writer->options.sorted && frame->order > 0) {
    turn = SP_ITEMS(SpLayoutKey, writer->dictionary.layout_keys)[frame->order - 1 + turn].in_turn;
  }
  return frame->base + 1 + 2 * (int)turn;
}

// Checks the depth, and grows or spills the stacks, before a frame opens for the value at `index`. It returns
// where that value is afterwards.
int sp_make_frame_room(SpWriter *writer, int index, int *base);

// Fails if one more frame would be too deep.
void sp_check_depth(const SpWriter *writer);

SP_INLINE bool sp_has_room(const SpWriter *writer, int base) {
  return writer->depth < writer->frame_room && base < writer->stack_room;
}

SP_INLINE SpWriterFrame *sp_push_frame(SpWriter *writer, int index, int base) {
  SpWriterFrame *frame = sp_frame_at(writer, writer->depth++);
  frame->table = index;
  frame->base = base;
  frame->next = 0;
  frame->in_key = false;
  frame->spilled = 0;
  return frame;
}

SP_INLINE SpWriterFrame *sp_open_frame(SpWriter *writer, int index) {
  int base = lua_gettop(writer->L);
  if (!sp_has_room(writer, base)) {
    index = sp_make_frame_room(writer, index, &base);
  }
  return sp_push_frame(writer, index, base);
}

SP_INLINE void sp_check_size(const SpWriter *writer) {
  if (writer->out.size > writer->options.limits.bytes) {
    sp_fail_size(writer->L, writer->options.limits.bytes);
  }
}

SP_INLINE double sp_float_to_write(const SpWriter *writer, double number) {
  return isnan(number) && writer->options.canonical ? sp_canonical(number) : number;
}

// Whether the keys of a table with no metatable show that it is no object.
SP_INLINE bool sp_keys_tell(const SpWriter *writer) {
  return !writer->client.write_object || writer->dictionary.marking_keys[0];
}

// Whether the top frame's keys are unlikely to come again, and so not worth remembering.
SP_INLINE bool sp_has_lone_keys(const SpWriter *writer) {
  return writer->depth == 1 && writer->writes_one_value;
}

// Each sp_begin_ function writes a value and returns false, or opens a frame for it and returns true. A `copy` is a
// table that has no identity of its own, and that game code may reuse. Where a table is read in place, all of it may be
// written at once: true then only means that the top frame must be looked up again.

// writer.c

bool sp_begin_slot(SpWriter *writer, int index);
bool sp_begin_reference(SpWriter *writer, int index, int type, const void *metatable, bool copy);
void sp_open_table(SpWriter *writer, int index, bool copy);
// Whether the table is met for the first time. If not, it calls the next for `mention`, the value that holds the table.
bool sp_is_new(SpWriter *writer, int table, int mention);
// Refers to the table that was written at `offset`, and tells the client.
void sp_write_same(SpWriter *writer, int mention, uint32_t offset);

// writer_typed.c

// These two pop what the value's category pushed.
void sp_write_named(SpWriter *writer, int index, SpCategory category);
bool sp_begin_typed(SpWriter *writer, int index, SpCategory category);
// Begins the one value of an SP_FROM_TYPED frame, unless it has.
bool sp_write_typed(SpWriter *writer, SpWriterFrame *frame);
// Opens a table that has a metatable, but is saved as what it holds.
void sp_begin_contents(SpWriter *writer, int index, bool copy);
void sp_refuse_circles(SpWriter *writer);

// large_table.c

// Writes the start of a table that is neither a small record nor a small sequence, and readies its frame.
void sp_begin_large_table(SpWriter *writer, SpWriterFrame *frame, bool copy);

#endif
