// Reads two seven-segment displays: embed-cpp ../seven-segment.mlir

#include "RefOps/Runtime/Session.h"

#include <iostream>

int main(int argc, char **argv) {
  if (argc != 2) {
    std::cerr << "usage: embed-cpp seven-segment.mlir\n";
    return 1;
  }
  // Errors are values. This prints one and exits; a service would not.
  llvm::ExitOnError check("error: ");

  refops::Session network = check(refops::Session::load(argv[1]));

  float segments[2][7] = {{0, 1, 1, 0, 0, 1, 1}, {1, 1, 0, 1, 1, 0, 1}};
  std::string name = network.signature().inputs.at(0).name;
  refops::Results results = check(
      network.run({{name, {refops::ElementType::F32, {2, 7}, segments}}}));
  const auto *digits = results.tensors.at(0).tensor.data<float>();
  std::cout << "digits: " << digits[0] << " " << digits[1] << "\n";
}
