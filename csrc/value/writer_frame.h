// The writer's own stack of open tables. Only the writer's files include this.
#ifndef SP_WRITER_FRAME_H
#define SP_WRITER_FRAME_H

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
    uint32_t order;      // SP_FROM_STACK: its layout's place in `layout_order`, plus one; 0 for a sequence
    uint32_t keyless;    // SP_FROM_LISTING: how many entries, at the start, need no key written
    uint32_t pairs_at;   // SP_FROM_SEQUENCE and SP_FROM_PAIRS: where the pair count goes; 0 if there is none
    SpCategory category; // SP_FROM_TYPED
  };
  uint32_t batch;    // SP_FROM_PAIRS: how many keys and values are gathered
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
    turn = writer->dictionary.layout_order.data[frame->order - 1 + turn];
  }
  return frame->base + 1 + 2 * (int)turn;
}

// Checks the depth, and grows or spills the stacks, before a frame opens for the value at `index`. It returns
// where that value is afterwards.
int sp_make_frame_room(SpWriter *writer, int index, int *base);

// Writes the start of a table that is neither a small record nor a small sequence, and readies its frame.
void sp_begin_large_table(SpWriter *writer, SpWriterFrame *frame, bool copy);

#endif
