// Saves in the background. Each job has a thread, which waits for earlier jobs on the same file, and then
// either writes the save or lets a forked child write it. No thread ever touches a Lua state.
#ifndef SP_JOBS_H
#define SP_JOBS_H

#include "store/files.h"

typedef struct SpJob SpJob;

struct SpJob {
  // Set before the job starts:
  SpDestination destination;
  SpBuffer label;        // the path as the game gave it, terminated, for a warning
  SpBuffer header, body; // the save, for a thread to write
  int frame_flags;       // how to frame them; -1 if `body` is the whole file already
  double timeout;        // for a child
  // Its outcome:
  SpStatus failure; // `code` is NULL unless the job itself failed
  bool refused;     // the walk failed, and `answer` is its message and code, each terminated
  SpBuffer answer;  // else the report that a child sent
  size_t written;
  // Its own:
  SpJob *next;
  SpThread *thread;
  SpProcess child;
  SpFile channel;
  bool finished, asked, abandoned;
};

// Returns a job that is not started, or NULL if memory ran out. It waits while too many others are pending.
SpJob *sp_job_new(void);
// Each of these ends in a finished job, with its `failure` set if it could not start.
void sp_job_start_thread(SpJob *job);
// Returns true in the child, which writes with the ordinary functions and ends with sp_child_answer.
bool sp_job_start_child(SpJob *job);
_Noreturn void sp_child_answer(const void *answer, size_t size, bool refused);
// Finishes a job that failed before it could start.
void sp_job_finish_unstarted(SpJob *job);

bool sp_job_done(const SpJob *job);
void sp_job_wait(SpJob *job);
// The game has let go of the job. It goes on, and if it fails unasked, standard error says so.
void sp_job_abandon(SpJob *job);

// Waits for the pending saves to the resolved `path`, or to any file under it; with NULL, for all.
void sp_jobs_settle(const char *path);
// In a forked child, waits until earlier saves to its file have landed.
void sp_await_turn(const char *path);

#endif
