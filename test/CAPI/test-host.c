/* A host that opens the C library itself, and takes the steps that its
 * arguments name. guest.test tells what each shows. */

#define _GNU_SOURCE

#include "RefOps/CAPI/RefOps.h"

#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXPECT(condition)                                                      \
  if (!(condition)) {                                                          \
    fprintf(stderr, "line %d: %s\n", __LINE__, #condition);                    \
    exit(1);                                                                   \
  }
#define CALL(function) ((__typeof__(function) *)dlsym(library, #function))

#define SIZE 256
static const char kProgram[] =
    "!t = tensor<256x256xf32>\n"
    "func.func @main(%a: !t) -> !t {\n"
    "  %b = ref.batch_matmul %a, %a : (!t, !t) -> !t\n"
    "  %c = ref.batch_matmul %a, %b : (!t, !t) -> !t\n"
    "  return %c : !t\n"
    "}";

static void *library;
static cpu_set_t cpusAtStart;

static void *run(void *unused) {
  static float ones[SIZE * SIZE], result[SIZE * SIZE];
  for (int i = 0; i < SIZE * SIZE; ++i)
    ones[i] = result[i] = 1;
  refops_compile_options options = {.threads = REFOPS_ALL_CORES};
  refops_program *program;
  refops_executable *executable;
  refops_plan *plan;
  EXPECT(
      !CALL(refops_program_parse)(kProgram, strlen(kProgram), NULL, &program));
  EXPECT(!CALL(refops_compile)(program, &options, &executable));
  EXPECT(!CALL(refops_plan_create)(executable, 0, NULL, &plan));
  void *workspace = malloc(CALL(refops_plan_workspace_size)(plan));
  const void *inputs[] = {ones};
  void *results[] = {result};
  EXPECT(!CALL(refops_run)(executable, plan, inputs, results, workspace));
  for (int i = 0; i < SIZE * SIZE; ++i)
    EXPECT(result[i] == SIZE * SIZE);
  free(workspace);
  CALL(refops_plan_destroy)(plan);
  CALL(refops_executable_destroy)(executable);
  CALL(refops_program_destroy)(program);
  return unused;
}

static void runInChild(void) {
  fflush(stdout);
  pid_t child = fork();
  if (child == 0) {
    run(NULL);
    exit(0);
  }
  int status;
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static void runInThread(void) {
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, run, NULL) == 0);
  pthread_join(thread, NULL);
  /* /proc lists a thread for a moment after it has been joined. */
  usleep(100000);
}

static int isPinned(pid_t thread) {
  cpu_set_t cpus;
  EXPECT(sched_getaffinity(thread, sizeof cpus, &cpus) == 0);
  return !CPU_EQUAL(&cpus, &cpusAtStart);
}

/* Prints the number of the library's threads, none of which may be pinned. */
static void countHelpers(void) {
  int count = 0;
  DIR *threads = opendir("/proc/self/task");
  for (struct dirent *entry; (entry = readdir(threads));) {
    char path[300], name[20] = "";
    snprintf(path, sizeof path, "/proc/self/task/%s/comm", entry->d_name);
    FILE *file = fopen(path, "r");
    if (!file)
      continue;
    if (fgets(name, sizeof name, file) && strcmp(name, "refops\n") == 0) {
      /* One that wakes late may still be moving off its caller's CPU. */
      pid_t thread = atoi(entry->d_name);
      for (int tries = 0; tries < 100 && isPinned(thread); ++tries)
        usleep(10000);
      EXPECT(!isPinned(thread));
      ++count;
    }
    fclose(file);
  }
  closedir(threads);
  printf("%d\n", count);
}

static void startOpenMP(const char *path) {
  void *openMP = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  EXPECT(openMP);
  EXPECT(((int (*)(void))dlsym(openMP, "omp_get_max_threads"))() > 0);
}

int main(int argc, char **argv) {
  sched_getaffinity(0, sizeof cpusAtStart, &cpusAtStart);
  for (int i = 1; i < argc; ++i) {
    const char *step = argv[i];
    if (strcmp(step, "open") == 0) {
      EXPECT((library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL)));
    } else if (strcmp(step, "close") == 0) {
      EXPECT(dlclose(library) == 0);
    } else if (strcmp(step, "run") == 0) {
      run(NULL);
    } else if (strcmp(step, "run-in-child") == 0) {
      runInChild();
    } else if (strcmp(step, "run-in-thread") == 0) {
      runInThread();
    } else if (strcmp(step, "helpers") == 0) {
      countHelpers();
    } else if (strcmp(step, "unpinned") == 0) {
      EXPECT(!isPinned(0));
    } else {
      EXPECT(strcmp(step, "openmp") == 0 && ++i < argc);
      startOpenMP(argv[i]);
    }
  }
  return 0;
}
