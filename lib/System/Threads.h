// Threads of our own, in a process that is somebody else's.

#ifndef REFOPS_LIB_SYSTEM_THREADS_H
#define REFOPS_LIB_SYSTEM_THREADS_H

#include <csignal>
#include <pthread.h>

namespace refops {

/// Tells whether the system granted it. The host's signals do not reach it.
inline bool startThread(pthread_t &thread, void *(*run)(void *),
                        void *argument) {
  // A thread inherits its mask.
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (int own : {SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP})
    sigdelset(&blocked, own);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  bool started = pthread_create(&thread, nullptr, run, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return started;
}

} // namespace refops

#endif // REFOPS_LIB_SYSTEM_THREADS_H
