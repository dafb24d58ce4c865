#include "store/jobs.h"
#include "store/frame.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

// Each pending job holds a whole save in memory, so past this many a new one waits.
enum { MAX_PENDING = 4 };

// All under the lock.
static SpJob *jobs; // every started job that is not freed, newest first
static bool watching;

// In a forked child, its own job.
static SpJob *own_job;

static void warn_if_unasked(SpJob *job) {
  if (job->asked || !(job->failure.code || job->refused)) {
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
  sp_buffer_free(&job->label);
  sp_buffer_free(&job->header);
  sp_buffer_free(&job->body);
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
    if (job->finished && job->abandoned) {
      *link = job->next;
      free_job(job);
    } else {
      link = &job->next;
    }
  }
}

static bool is_within(const char *target, const char *path) {
  size_t length = strlen(path);
  return strncmp(target, path, length) == 0 && (target[length] == '\0' || target[length] == '/');
}

static unsigned count_pending(const SpJob *first, const char *path) {
  unsigned count = 0;
  for (const SpJob *job = first; job; job = job->next) {
    count += !job->finished && (!path || is_within(job->destination.target, path));
  }
  return count;
}

static void await_pending_below(unsigned count, const char *path) {
  sp_lock();
  while (count_pending(jobs, path) >= count) {
    sp_await_change();
  }
  tidy();
  sp_unlock();
}

void sp_jobs_settle(const char *path) {
  await_pending_below(1, path);
}

void sp_await_turn(const char *path) {
  char go;
  if (own_job && strcmp(own_job->destination.target, path) == 0) {
    if (sp_receive(own_job->channel, &go, 1, 0) != 0) {
      sp_leave_child(); // the game has died, and a later run of it may have saved since
    }
    own_job->destination.target[0] = '\0';
  }
  sp_jobs_settle(path);
}

// os.exit runs no finaliser, but it does run this.
static void finish_at_exit(void) {
  sp_jobs_settle(NULL);
  sp_lock();
  for (SpJob *job = jobs; job; job = job->next) {
    warn_if_unasked(job);
  }
  sp_unlock();
}

// The jobs' threads stayed in the parent.
static void disown_in_child(void) {
  for (SpJob *job = jobs; job; job = job->next) {
    if (!job->finished) {
      sp_refuse(&job->failure, "io", "the save belongs to the parent process");
      if (job->child > 0) {
        sp_close(job->channel);
      }
    }
    job->finished = job->asked = true;
    job->thread = NULL;
  }
}

SpJob *sp_job_new(void) {
  await_pending_below(MAX_PENDING, NULL);
  sp_lock();
  bool first = !watching;
  watching = true;
  sp_unlock();
  if (first && sp_watch_process(finish_at_exit, disown_in_child) != 0) {
    return NULL;
  }
  return calloc(1, sizeof(SpJob));
}

static void write_save(SpJob *job) {
  bool framed = job->frame_flags < 0 || sp_frame_build(&job->body, job->header.data, job->header.size,
                                                       (unsigned)job->frame_flags, &job->failure);
  SpStatus status;
  if (framed && !sp_replace_file(&job->destination, job->body.data, job->body.size, &status)) {
    job->failure = status;
  }
  job->written = job->body.size;
  sp_buffer_free(&job->header);
  sp_buffer_free(&job->body);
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
    sp_refuse(&job->failure, "io", "the forked save timed out, and was stopped");
  } else if (error == EPIPE && signal) {
    sp_refuse(&job->failure, "io", "the forked save died of signal %d", signal);
  } else if (error == EPIPE) {
    sp_refuse(&job->failure, "io", "the forked save exited before it had finished");
  } else if (error) {
    sp_system_refuse(&job->failure, "hear from the forked save", error);
  }
  if (error) {
    sp_sweep_beside(job->destination.target);
  }
}

static void run_job(void *argument) {
  SpJob *job = argument;
  sp_lock();
  while (count_pending(job->next, job->destination.target) > 0) {
    sp_await_change();
  }
  sp_unlock();
  if (job->child > 0) {
    supervise_child(job);
  } else {
    write_save(job);
  }
  sp_lock();
  if (job->child > 0) {
    sp_close(job->channel);
  }
  job->finished = true;
  if (job->abandoned) {
    warn_if_unasked(job);
  }
  sp_announce_change();
  sp_unlock();
}

static void enlist(SpJob *job, bool with_thread) {
  sp_lock();
  job->next = jobs;
  jobs = job;
  int error = with_thread ? sp_start_thread(run_job, job, &job->thread) : 0;
  job->finished = !job->thread;
  if (error) {
    sp_system_refuse(&job->failure, "start a thread", error);
    if (job->child > 0) {
      sp_reap(job->child, true);
      sp_close(job->channel);
    }
  }
  sp_unlock();
}

void sp_job_start_thread(SpJob *job) {
  enlist(job, true);
}

void sp_job_finish_unstarted(SpJob *job) {
  enlist(job, false);
}

bool sp_job_start_child(SpJob *job) {
  int error = sp_fork(&job->child, &job->channel);
  if (error) {
    sp_system_refuse(&job->failure, "fork", error);
  } else if (job->child == 0) {
    own_job = job;
    return true;
  }
  enlist(job, !error);
  return false;
}

void sp_child_answer(const void *answer, size_t size, bool refused) {
  uint8_t lead[5] = {[4] = refused};
  sp_put_u32(lead, (uint32_t)size);
  if (sp_send(own_job->channel, lead, sizeof lead) == 0) {
    (void)sp_send(own_job->channel, answer, size);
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
  bool started = job->finished || job->thread;
  job->abandoned = true;
  if (job->finished) {
    warn_if_unasked(job);
  }
  tidy();
  sp_unlock();
  if (!started) {
    free_job(job);
  }
}
