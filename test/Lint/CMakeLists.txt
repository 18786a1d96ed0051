# Built by scripts/lint alone, as it needs clang's headers.
add_library(RefOpsTidyScope MODULE EXCLUDE_FROM_ALL TidyScope.cpp)
set_target_properties(RefOpsTidyScope PROPERTIES PREFIX "")
refops_configure(RefOpsTidyScope NO_PCH)
