// Stands in for the rounding errors that a compiler is free to make.

#ifndef REFOPS_LIB_REFERENCE_NOISE_H
#define REFOPS_LIB_REFERENCE_NOISE_H

#include <cmath>
#include <random>

namespace refops::reference {

class Noise {
public:
  /// Silence.
  Noise() = default;

  /// Seeds 2n and 2n + 1 move each value in opposite directions, so one of them
  /// crosses any rounding boundary within reach.
  explicit Noise(unsigned seed) : random(seed / 2), sign(seed % 2 ? -1 : 1) {}

  bool isOn() const { return sign != 0; }
  bool wasUsed() const { return used; }

  /// Between one and two times `error`, up or down. With a fixed size, two
  /// moves would often cancel.
  double draw(double error) {
    if (!isOn() || !std::isfinite(error))
      return 0;
    used = true;
    double fraction = std::uniform_real_distribution<>(-1, 1)(random);
    return sign * (fraction + std::copysign(1, fraction)) * error;
  }

private:
  std::mt19937_64 random;
  int sign = 0;
  bool used = false;
};

} // namespace refops::reference

#endif // REFOPS_LIB_REFERENCE_NOISE_H
