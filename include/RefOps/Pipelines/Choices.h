// The values of options that the commands, the libraries and the pipeline
// share.

#ifndef REFOPS_PIPELINES_CHOICES_H
#define REFOPS_PIPELINES_CHOICES_H

#include <cstdint>

namespace refops {

enum class Precision : uint8_t { AsGiven, BF16, Int8, Int4, Fast, Direct };
enum class Goal : uint8_t { Speed, Size };
enum class StateType : uint8_t { Usual, F32, F16 };

} // namespace refops

#endif // REFOPS_PIPELINES_CHOICES_H
