#include "store/jobs.h"
#include "store/temporary.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

// Each pending job holds a whole save in memory, so past this many a new one waits.
enum { MAX_PENDING = 4 };

// Under the lock, newest first: the jobs that are pending, have a thread to join, or have a failure to tell.
static SpJob *jobs;

static bool has_failed(const SpJob *job) {
  return job->failure.code || job->refused;
}

static void warn_if_unasked(SpJob *job) {
  if (job->asked || !has_failed(job)) {
    return;
  }
  job->asked = true;
  if (job->refused) {
    (void)fprintf(stderr, "savepoint: a background save failed: %s\n", (char *)job->answer.data);
  } else {
    (void)fprintf(stderr, "savepoint: a background save failed: %s: %s\n", (char *)job->label.data,
                  job->failure.message);
  }
}

static void free_job(SpJob *job) {
  free(job->destination);
  sp_buffer_free(&job->label);
  sp_buffer_free(&job->draft_bytes);
  sp_buffer_free(&job->answer);
  free(job);
}

// Joins the threads that have finished, and frees the jobs that nobody holds. It needs the lock.
static void tidy(void) {
  for (SpJob **link = &jobs; *link;) {
    SpJob *job = *link;
    if (job->finished && job->thread) {
      sp_join_thread(job->thread);
      job->thread = NULL;
    }
    if (!job->finished || (has_failed(job) && !job->asked)) {
      link = &job->next;
      continue;
    }
    *link = job->next;
    job->listed = false;
    if (job->abandoned) {
      free_job(job);
    }
  }
}

// Only a slot has a stem, and a missing one matches nothing.
static bool touches(const SpJob *job, const char *place) {
  return place[0] &&
         (sp_may_be_within(job->destination->target, place) || sp_may_be_within(job->destination->backups.stem, place));
}

// The newest pending job, from `job` on, that a save to `destination` must follow.
static const SpJob *find_pending(const SpJob *job, const SpDestination *destination) {
  while (job && (job->finished ||
                 (destination && !touches(job, destination->target) && !touches(job, destination->backups.stem)))) {
    job = job->next;
  }
  return job;
}

void sp_jobs_await_turn(const SpDestination *destination) {
  sp_lock();
  while (find_pending(jobs, destination)) {
    sp_await_change();
  }
  tidy();
  sp_unlock();
}

// Most of the time nothing is pending, and then no path need be resolved.
static bool aim_if_busy(SpDestination *destination, const char *path) {
  sp_lock();
  bool busy = find_pending(jobs, NULL);
  sp_unlock();
  return busy && sp_resolve(path, destination->target) == 0 && sp_resolve_folder(path, destination->backups.stem) == 0;
}

void sp_jobs_await_path(const char *path) {
  SpDestination destination;
  if (aim_if_busy(&destination, path)) {
    sp_jobs_await_turn(&destination);
  }
}

int64_t sp_jobs_pending_order(const char *path) {
  SpDestination destination;
  if (!aim_if_busy(&destination, path)) {
    return 0;
  }
  sp_lock();
  int64_t order = 0;
  for (const SpJob *job = find_pending(jobs, &destination); job; job = find_pending(job->next, &destination)) {
    order = job->destination->stamp.order > order ? job->destination->stamp.order : order;
  }
  sp_unlock();
  return order;
}

// The oldest job whose thread was ended before its work was done.
static SpJob *find_interrupted(void) {
  SpJob *oldest = NULL;
  sp_lock();
  for (SpJob *job = jobs; job; job = job->next) {
    oldest = !job->finished && job->thread && sp_thread_has_ended(job->thread) ? job : oldest;
  }
  sp_unlock();
  return oldest;
}

static void run_job(void *argument);

// os.exit runs no finaliser, but it does run this. A save that was cut short is made again, as it is after a crash.
static void finish_at_exit(void) {
  for (SpJob *job = find_interrupted(); job; job = find_interrupted()) {
    run_job(job);
  }
  sp_jobs_await_turn(NULL);
  sp_lock();
  for (SpJob *job = jobs; job; job = job->next) {
    warn_if_unasked(job);
  }
  sp_unlock();
}

// The jobs' threads stayed in the parent, and may have been in the middle of anything.
static void disown_in_child(void) {
  for (SpJob *job = jobs; job; job = job->next) {
    if (!job->finished) {
      sp_refuse(&job->failure, "io", "the save belongs to the parent process");
      job->refused = false;
      job->draft_bytes = job->answer = (SpBuffer){0};
      if (job->child > 0) {
        sp_close(job->channel);
      }
    }
    job->finished = job->asked = true;
    job->thread = NULL;
  }
}

static unsigned count_pending(void) {
  unsigned count = 0;
  for (const SpJob *job = jobs; job; job = job->next) {
    count += !job->finished;
  }
  return count;
}

SpJob *sp_job_new(void) {
  sp_lock();
  while (count_pending() >= MAX_PENDING) {
    sp_await_change();
  }
  tidy();
  sp_unlock();
  SpJob *job = sp_watch_process(finish_at_exit, disown_in_child) == 0 ? calloc(1, sizeof *job) : NULL;
  if (job) {
    job->destination = calloc(1, sizeof *job->destination);
  }
  if (job && !job->destination) {
    free_job(job);
    return NULL;
  }
  return job;
}

static int receive_answer(SpJob *job) {
  uint8_t lead[5];
  (void)sp_send(job->channel, "", 1); // its turn; a child whose walk failed has gone, but has left its answer
  int error = sp_receive(job->channel, lead, sizeof lead, job->timeout);
  if (error) {
    return error;
  }
  size_t size = sp_get_u32(lead);
  if (!sp_buffer_try_reserve(&job->answer, size)) {
    return ENOMEM;
  }
  error = sp_receive(job->channel, job->answer.data, size, job->timeout);
  job->answer.size = size;
  job->refused = error == 0 && lead[4];
  return error;
}

static void supervise_child(SpJob *job) {
  int error = receive_answer(job);
  int signal = sp_reap(job->child, error != 0);
  if (error == ETIMEDOUT) {
    sp_refuse(&job->failure, "io", "the forked save passed its timeout of %.0f ms, and was stopped",
              job->timeout * 1000);
  } else if (error == EPIPE && signal) {
    sp_refuse(&job->failure, "io", "the forked save died of signal %d", signal);
  } else if (error == EPIPE) {
    sp_refuse(&job->failure, "io", "the forked save exited before it had finished");
  } else if (error) {
    sp_system_refuse(&job->failure, "hear from the forked save", error);
  }
  if (error) {
    sp_sweep_beside(job->destination->target);
    if (job->destination->backups.stem[0]) {
      sp_sweep_beside(job->destination->backups.stem);
    }
  }
}

// It needs the lock.
static void finish(SpJob *job) {
  if (job->child > 0) {
    sp_close(job->channel);
  }
  free(job->destination);
  job->destination = NULL;
  job->finished = true;
  if (job->abandoned) {
    warn_if_unasked(job);
  }
  sp_announce_change();
}

static void run_job(void *argument) {
  SpJob *job = argument;
  sp_lock();
  while (find_pending(job->next, job->destination)) {
    sp_await_change();
  }
  sp_unlock();
  if (job->child > 0) {
    supervise_child(job);
  } else {
    (void)sp_write_draft(job->destination, &job->draft, &job->conversion, &job->written, &job->failure);
  }
  sp_lock();
  SpBuffer draft_bytes = job->draft_bytes; // needed for as long as the job may be run again
  job->draft_bytes = (SpBuffer){0};
  sp_release_stashes_locked(job->draft.stashes);
  finish(job);
  sp_unlock(); // for the last time: whoever has the lock next may be waiting for this thread to end
  sp_buffer_free(&draft_bytes);
}

// It needs the lock.
static void enlist(SpJob *job) {
  job->next = jobs;
  job->listed = true;
  jobs = job;
}

// Where no thread can be had, a pause is better than a lost save.
static void start(SpJob *job) {
  sp_lock();
  enlist(job);
  int error = sp_start_thread(run_job, job, &job->thread);
  sp_unlock();
  if (error) {
    run_job(job);
  }
}

bool sp_job_start_thread(SpJob *job, const SpDraft *draft, const SpConversion *conversion) {
  if (!sp_buffer_try_reserve(&job->draft_bytes, draft->header_size)) {
    sp_buffer_free(&job->draft_bytes);
    return false;
  }
  job->draft = *draft;
  job->conversion = *conversion;
  sp_hold_stashes(draft->stashes);
  job->draft.body = job->draft_bytes.data;
  job->draft.header = memcpy(job->draft_bytes.data + draft->body_size, draft->header, draft->header_size);
  start(job);
  return true;
}

void sp_job_finish_unstarted(SpJob *job) {
  sp_lock();
  enlist(job);
  finish(job);
  sp_unlock();
}

SpForked sp_job_start_child(SpJob *job, double timeout) {
  if (sp_fork(&job->child, &job->channel) != 0) {
    return SP_NOT_FORKED;
  }
  if (job->child == 0) {
    sp_end_after(timeout); // should the game die, nobody else would stop a walk that hangs
    return SP_IN_CHILD;
  }
  job->timeout = timeout;
  start(job);
  return SP_IN_PARENT;
}

void sp_child_await_turn(const SpJob *job) {
  char go;
  sp_end_after(0);
  if (sp_receive(job->channel, &go, 1, 0) != 0) {
    sp_leave_child(); // the game has died, and a later run of it may have saved since
  }
}

void sp_child_answer(const SpJob *job, const void *answer, size_t size, bool refused) {
  uint8_t lead[5] = {[4] = refused};
  sp_put_u32(lead, (uint32_t)size);
  if (sp_send(job->channel, lead, sizeof lead) == 0) {
    (void)sp_send(job->channel, answer, size);
  }
  sp_leave_child();
}

bool sp_job_done(const SpJob *job) {
  sp_lock();
  bool done = job->finished;
  sp_unlock();
  return done;
}

void sp_job_wait(SpJob *job) {
  sp_lock();
  while (!job->finished) {
    sp_await_change();
  }
  job->asked = true;
  tidy();
  sp_unlock();
}

void sp_job_abandon(SpJob *job) {
  sp_lock();
  job->abandoned = true;
  if (job->finished) {
    warn_if_unasked(job);
  }
  if (!job->listed) {
    free_job(job);
  }
  tidy();
  sp_unlock();
}
