// The first two lie just past a tie of the narrow type, which rounding to f32
// first would turn into the tie itself.
// RUN: %each_way ref-runner %s --entry from_f64 --atol 0 --rtol 0 \
// RUN:   --input 4xf64=1.00048828126,-1.00048828126,1.00048828125,1e300 \
// RUN:   --expect 4xf16=1.0009765625,-1.0009765625,1,inf
func.func @from_f64(%x: tensor<4xf64>) -> tensor<4xf16> {
  %y = arith.truncf %x : tensor<4xf64> to tensor<4xf16>
  return %y : tensor<4xf16>
}
