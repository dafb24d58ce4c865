// Saves in the background. Each job has a thread, which waits for earlier jobs on the same file, and then
// either writes the save or lets a forked child write it. No thread ever touches the game's Lua state.
#ifndef SP_JOBS_H
#define SP_JOBS_H

#include "store/files.h"

typedef struct SpJob SpJob;

struct SpJob {
  // Set before the job starts:
  SpDestination *destination; // it goes when the job finishes
  SpBuffer label;             // the path as messages show it, terminated
  SpBuffer draft_bytes;       // for a thread: the body of the save
  // Its outcome:
  SpStatus failure; // `code` is NULL unless the job itself failed
  bool refused;     // the save failed in Lua, and `answer` is its message and code, each terminated
  SpBuffer answer;  // else the report that a child sent
  SpWritten written;
  // Its own:
  SpJob *next;
  SpThread *thread;
  SpDraft draft;
  SpConversion conversion;
  SpProcess child;
  SpFile channel;
  double timeout;
  bool listed, finished, asked, abandoned;
};

// Returns a job that is not started, or NULL if memory ran out. It waits while too many others are pending.
SpJob *sp_job_new(void);
// Has a thread write a world's draft, whose body is in `draft_bytes`. It copies the header, and shares the stashes.
// False means that memory ran out.
bool sp_job_start_thread(SpJob *job, const SpDraft *draft, const SpConversion *conversion);
// Finishes a job that failed before it could start.
void sp_job_finish_unstarted(SpJob *job);

typedef enum { SP_NOT_FORKED, SP_IN_PARENT, SP_IN_CHILD } SpForked;

// The child gets `timeout` seconds from when its turn comes. It calls the next two.
SpForked sp_job_start_child(SpJob *job, double timeout);
// Waits until earlier saves to the job's file have landed.
void sp_child_await_turn(const SpJob *job);
_Noreturn void sp_child_answer(const SpJob *job, const void *answer, size_t size, bool refused);

bool sp_job_done(const SpJob *job);
void sp_job_wait(SpJob *job);
// The game has let go of the job. It goes on, and if it fails unasked, standard error says so.
void sp_job_abandon(SpJob *job);

// Waits for the pending saves to a file, to a slot's stem, or to anything under a folder.
void sp_jobs_await_path(const char *path);
// Waits for those that a save to `destination` must follow; with NULL, for all.
void sp_jobs_await_turn(const SpDestination *destination);
// The highest order among the stamps of the saves that sp_jobs_await_path would wait for, or 0.
int64_t sp_jobs_pending_order(const char *path);

#endif
