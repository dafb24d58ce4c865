#include "store/stashes.h"
#include "system/system.h"

SpStashList *sp_new_stash_list(uint32_t room) {
  SpStashList *list = malloc(sizeof *list + room * sizeof(SpStash *));
  if (list) {
    list->holders = 1;
    list->count = 0;
    list->object_count = list->body_size = list->size = 0;
  }
  return list;
}

// Holders are counted under the lock, since a background save lets go from its own thread.
void sp_list_stashes(SpStashList *list, SpStash *const *stashes, uint32_t count) {
  sp_lock();
  for (uint32_t i = 0; i < count; i++) {
    SpStash *stash = list->items[list->count++] = stashes[i];
    stash->holders++;
    list->object_count += stash->object_count;
    list->body_size += stash->body_size;
    list->size += stash->size;
  }
  sp_unlock();
}

bool sp_find_stash(const SpStashList *list, SpScalar name, uint32_t *place) {
  *place = 0;
  for (uint32_t high = list->count; *place < high;) {
    uint32_t middle = *place + (high - *place) / 2;
    if (sp_compare_scalars(&list->items[middle]->name, &name) < 0) {
      *place = middle + 1;
    } else {
      high = middle;
    }
  }
  return *place < list->count && sp_same_string(&list->items[*place]->name, &name);
}

SpStashList *sp_hold_stashes(SpStashList *list) {
  if (list) {
    sp_lock();
    list->holders++;
    sp_unlock();
  }
  return list;
}

void sp_release_stashes_locked(SpStashList *list) {
  if (list && --list->holders == 0) {
    for (uint32_t i = 0; i < list->count; i++) {
      if (--list->items[i]->holders == 0) {
        free(list->items[i]);
      }
    }
    free(list);
  }
}

void sp_release_stashes(SpStashList *list) {
  if (list) {
    sp_lock();
    sp_release_stashes_locked(list);
    sp_unlock();
  }
}
