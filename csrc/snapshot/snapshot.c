#include "snapshot/snapshot.h"
#include "stash/shelf.h"

// How many tables lie around each of these.
enum { HEADER_DEPTH = 1, RESOURCE_DEPTH = 2, DATA_DEPTH = 3, WITH_DEPTH = 3 };

static SpScalar text(const char *string) {
  return sp_string_scalar(string, strlen(string));
}

static SpPart *part_at(const SpSnapshot *snapshot, uint32_t number) {
  return &SP_ITEMS(SpPart, snapshot->parts)[number];
}

void sp_add_part(SpSnapshot *snapshot, const SpImage *image, const SpStash *stash) {
  SpCopier *copier = &snapshot->copier;
  SpPart *part = sp_buffer_extend_zeroed(copier->L, &snapshot->parts, 1, sizeof *part);
  part->image = image;
  part->stash = stash;
  part->source.tree = (SpTree){.document = &image->document, .ids = image->ids};
  sp_open_source(copier, &part->source, image->record_count);
  part->name = stash ? sp_add_to_pool(copier, stash->name) : 0;
  part->first_kind = copier->document.string_count;
  for (uint32_t kind = 1; kind < sp_id_count(&image->kind_names); kind++) {
    sp_add_to_pool(copier, sp_id_at(&image->kind_names, kind));
  }
  part->first_object = SP_COUNT(SpSortItem, snapshot->objects);
  for (uint32_t number = image->resource_count; number < image->record_count; number++) {
    SpSortItem item = {.key = sp_id_at(image->ids, number), .position = SP_COUNT(SpSortItem, snapshot->objects)};
    *SP_PUSH(copier->L, SpSortItem, snapshot->objects) = item;
  }
}

static void begin_array(SpCopier *copier, uint32_t count) {
  sp_put_numbered(copier->L, &copier->out, SP_TAG_ARRAY, count);
}

// A table's keys are added in order, and then this makes them a shape.
static uint32_t take_shape(SpSnapshot *snapshot) {
  uint32_t count = SP_COUNT(SpSortItem, snapshot->keys);
  snapshot->keys.size = 0;
  return sp_add_shape(&snapshot->copier, SP_ITEMS(SpSortItem, snapshot->keys), count);
}

static void add_key(SpSnapshot *snapshot, SpScalar key, bool is_there) {
  if (is_there) {
    *SP_PUSH(snapshot->copier.L, SpSortItem, snapshot->keys) = (SpSortItem){.key = key};
  }
}

static void begin_object(SpSnapshot *snapshot) {
  if (snapshot->keys.size == 0) {
    begin_array(&snapshot->copier, 0);
  } else {
    sp_put_shape(snapshot->copier.L, &snapshot->copier.out, take_shape(snapshot));
  }
}

static uint32_t record_shape(SpSnapshot *snapshot, unsigned has) {
  if (snapshot->record_shapes[has] == 0) {
    add_key(snapshot, text("data"), true);
    add_key(snapshot, text("id"), true);
    add_key(snapshot, text("included"), has & SP_HAS_INCLUDED);
    add_key(snapshot, text("kind"), has & SP_HAS_KIND);
    add_key(snapshot, text("parent"), has & SP_HAS_PARENT);
    add_key(snapshot, text("stash"), has & SP_HAS_STASH);
    snapshot->record_shapes[has] = take_shape(snapshot) + 1;
  }
  return snapshot->record_shapes[has] - 1;
}

static void put_record(SpSnapshot *snapshot, SpPart *part, uint32_t number) {
  SpCopier *copier = &snapshot->copier;
  const SpEntry *entry = sp_entry(part->image, number);
  unsigned has = (sp_is_included(entry) ? SP_HAS_INCLUDED : 0) | (entry->kind > 0 ? SP_HAS_KIND : 0) |
                 (entry->parent > 0 ? SP_HAS_PARENT : 0) | (part->stash ? SP_HAS_STASH : 0);
  sp_put_shape(copier->L, &copier->out, record_shape(snapshot, has));
  sp_copy_value(copier, &part->source, sp_tree_node(&part->source.tree, number), DATA_DEPTH);
  sp_copy_scalar(copier, sp_id_at(part->image->ids, number));
  if (has & SP_HAS_INCLUDED) {
    sp_put_tag(copier->L, &copier->out, SP_TAG_TRUE);
  }
  if (has & SP_HAS_KIND) {
    sp_put_numbered(copier->L, &copier->out, SP_TAG_POOLED, part->first_kind + entry->kind - 1);
  }
  if (has & SP_HAS_PARENT) {
    sp_copy_scalar(copier, sp_id_at(part->image->ids, entry->parent - 1));
  }
  if (has & SP_HAS_STASH) {
    sp_put_numbered(copier->L, &copier->out, SP_TAG_POOLED, part->name);
  }
}

static SpPart *find_part(const SpSnapshot *snapshot, uint32_t object) {
  uint32_t low = 0;
  for (uint32_t high = SP_COUNT(SpPart, snapshot->parts); high - low > 1;) {
    uint32_t middle = low + (high - low) / 2;
    *(part_at(snapshot, middle)->first_object <= object ? &low : &high) = middle;
  }
  return part_at(snapshot, low);
}

static void put_objects(SpSnapshot *snapshot) {
  SpSortItem *items = SP_ITEMS(SpSortItem, snapshot->objects);
  uint32_t count = SP_COUNT(SpSortItem, snapshot->objects);
  sp_sort(items, count);
  begin_array(&snapshot->copier, count);
  for (uint32_t i = 0; i < count; i++) {
    SpPart *part = find_part(snapshot, items[i].position);
    put_record(snapshot, part, part->image->resource_count + items[i].position - part->first_object);
  }
}

static void put_gone(SpSnapshot *snapshot) {
  SpSortItem *items = SP_ITEMS(SpSortItem, snapshot->gone);
  uint32_t count = 0;
  sp_sort(items, SP_COUNT(SpSortItem, snapshot->gone));
  for (uint32_t i = 0; i < SP_COUNT(SpSortItem, snapshot->gone); i++) {
    if (count == 0 || !sp_same_id(items[count - 1].key, items[i].key)) {
      items[count++] = items[i];
    }
  }
  begin_array(&snapshot->copier, count);
  for (uint32_t i = 0; i < count; i++) {
    sp_copy_scalar(&snapshot->copier, items[i].key);
  }
}

// An image has them in the order of their names already.
static void put_resources(SpSnapshot *snapshot) {
  SpPart *live = part_at(snapshot, 0);
  for (uint32_t i = 0; i < live->image->resource_count; i++) {
    add_key(snapshot, sp_id_at(live->image->ids, i), true);
  }
  begin_object(snapshot);
  for (uint32_t i = 0; i < live->image->resource_count; i++) {
    sp_copy_value(&snapshot->copier, &live->source, sp_tree_node(&live->source.tree, i), RESOURCE_DEPTH);
  }
}

static void put_roots_of(SpCopier *copier, const SpImage *image) {
  begin_array(copier, SP_COUNT(uint32_t, image->roots));
  for (uint32_t i = 0; i < SP_COUNT(uint32_t, image->roots); i++) {
    sp_copy_scalar(copier, sp_id_at(image->ids, SP_ITEMS(uint32_t, image->roots)[i]));
  }
}

static void put_roots(SpSnapshot *snapshot) {
  put_roots_of(&snapshot->copier, part_at(snapshot, 0)->image);
}

static void put_format(SpSnapshot *snapshot) {
  sp_copy_scalar(&snapshot->copier, sp_integer_scalar(snapshot->format));
}

// The value that goes with a stash is under the key "with", in a resource of that name.
static SpTreeNode find_with(SpCopier *copier, const SpPart *part) {
  const SpTree *tree = &part->source.tree;
  SpBuffer *entries = &copier->listing.entries;
  uint32_t first = SP_COUNT(SpTreeEntry, *entries);
  for (uint32_t i = 0; i < part->image->resource_count; i++) {
    if (sp_is_text(sp_id_at(part->image->ids, i), "with")) {
      sp_list_entries(copier->L, tree, sp_tree_node(tree, i), entries);
    }
  }
  SpTreeNode with = {.offset = SP_DROPPED};
  for (uint32_t i = first; i < SP_COUNT(SpTreeEntry, *entries); i++) {
    const SpTreeEntry *entry = &SP_ITEMS(SpTreeEntry, *entries)[i];
    with = sp_is_text(entry->key, "with") ? entry->value : with;
  }
  entries->size = first * sizeof(SpTreeEntry);
  return with;
}

static void put_ids(SpCopier *copier, SpCursor ids) {
  uint32_t count = 0;
  for (SpCursor ahead = ids; ahead.at < ahead.end; count++) {
    sp_take_id(&ahead);
  }
  begin_array(copier, count);
  while (ids.at < ids.end) {
    sp_copy_scalar(copier, sp_take_id(&ids));
  }
}

static void put_stash(SpSnapshot *snapshot, SpPart *part) {
  SpCopier *copier = &snapshot->copier;
  SpDocument header;
  SpCursor holds = sp_held_ids(copier->L, part->stash, &header);
  SpTreeNode with = find_with(copier, part);
  add_key(snapshot, text("holds"), holds.at < holds.end);
  add_key(snapshot, text("roots"), true);
  add_key(snapshot, text("with"), with.offset != SP_DROPPED);
  begin_object(snapshot);
  if (holds.at < holds.end) {
    put_ids(copier, holds);
  }
  put_roots_of(copier, part->image);
  if (with.offset != SP_DROPPED) {
    sp_copy_value(copier, &part->source, with, WITH_DEPTH);
  }
}

static void put_stashes(SpSnapshot *snapshot) {
  for (uint32_t i = 1; i < SP_COUNT(SpPart, snapshot->parts); i++) {
    add_key(snapshot, part_at(snapshot, i)->stash->name, true);
  }
  begin_object(snapshot);
  for (uint32_t i = 1; i < SP_COUNT(SpPart, snapshot->parts); i++) {
    put_stash(snapshot, part_at(snapshot, i));
  }
}

// The keys that do not come from the header. Only a save that has stashes has the last.
static const struct {
  const char *key;
  void (*put)(SpSnapshot *snapshot);
} SECTIONS[] = {{"gone", put_gone},   {"objects", put_objects},  {"resources", put_resources},
                {"roots", put_roots}, {"savepoint", put_format}, {"stashes", put_stashes}};

enum { SECTION_COUNT = sizeof SECTIONS / sizeof *SECTIONS };

// Lists the snapshot's keys in order. Positions number the sections, and then the header's entries.
static uint32_t list_keys(SpSnapshot *snapshot) {
  lua_State *L = snapshot->copier.L;
  SpListing *listing = &snapshot->copier.listing;
  const SpTree *header = &snapshot->header.tree;
  uint32_t section_count = SECTION_COUNT - (SP_COUNT(SpPart, snapshot->parts) == 1);
  for (uint32_t i = 0; i < section_count; i++) {
    *SP_PUSH(L, SpSortItem, listing->items) = (SpSortItem){.key = text(SECTIONS[i].key), .position = i};
  }
  uint32_t entry_count = sp_list_entries(L, header, sp_tree_node(header, 0), &listing->entries);
  for (uint32_t i = 0; i < entry_count; i++) {
    SpScalar key = SP_ITEMS(SpTreeEntry, listing->entries)[i].key;
    if (!sp_is_text(key, "objects") && !sp_is_text(key, "fingerprint")) { // only a binary header has those
      *SP_PUSH(L, SpSortItem, listing->items) = (SpSortItem){.key = key, .position = SECTION_COUNT + i};
    }
  }
  sp_sort(SP_ITEMS(SpSortItem, listing->items), SP_COUNT(SpSortItem, listing->items));
  return SP_COUNT(SpSortItem, listing->items);
}

const SpDocument *sp_snapshot_finish(SpSnapshot *snapshot) {
  SpCopier *copier = &snapshot->copier;
  const SpListing *listing = &copier->listing;
  snapshot->header.tree.document = &snapshot->header_document;
  sp_open_source(copier, &snapshot->header, 1);
  uint32_t count = list_keys(snapshot);
  sp_put_shape(copier->L, &copier->out, sp_add_shape(copier, SP_ITEMS(SpSortItem, listing->items), count));
  for (uint32_t i = 0; i < count; i++) {
    uint32_t position = SP_ITEMS(SpSortItem, listing->items)[i].position;
    if (position < SECTION_COUNT) {
      SECTIONS[position].put(snapshot);
    } else {
      SpTreeNode value = SP_ITEMS(SpTreeEntry, listing->entries)[position - SECTION_COUNT].value;
      sp_copy_value(copier, &snapshot->header, value, HEADER_DEPTH);
    }
  }
  for (uint32_t i = 0; i < SP_COUNT(SpPart, snapshot->parts); i++) {
    sp_source_free(&part_at(snapshot, i)->source); // to make room for the text
  }
  return sp_copier_finish(copier);
}

void sp_snapshot_free(SpSnapshot *snapshot) {
  for (uint32_t i = 0; i < SP_COUNT(SpPart, snapshot->parts); i++) {
    sp_source_free(&part_at(snapshot, i)->source);
  }
  sp_copier_free(&snapshot->copier);
  sp_document_free(&snapshot->header_document);
  sp_source_free(&snapshot->header);
  sp_buffer_free(&snapshot->parts);
  sp_buffer_free(&snapshot->objects);
  sp_buffer_free(&snapshot->gone);
  sp_buffer_free(&snapshot->keys);
}
