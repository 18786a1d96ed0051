// The commands as functions, which the Python package also holds.

#ifndef REFOPS_TOOLS_SUPPORT_MAIN_H
#define REFOPS_TOOLS_SUPPORT_MAIN_H

namespace refops {

int runnerMain(int argc, const char *const *argv);
int compileMain(int argc, const char *const *argv);

} // namespace refops

#endif // REFOPS_TOOLS_SUPPORT_MAIN_H
