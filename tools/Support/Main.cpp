#include "Support/Main.h"

int main(int argc, char **argv) { return refops::REFOPS_MAIN(argc, argv); }
