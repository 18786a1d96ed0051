// The first two lie just past a tie of the narrow type, which rounding to f32
// first would turn into the tie itself.
// RUN: %each_way ref-runner %s --entry from_f64 --atol 0 --rtol 0 \
// RUN:   --input 4xf64=1.00048828126,-1.00048828126,1.00048828125,1e300 \
// RUN:   --expect 4xf16=1.0009765625,-1.0009765625,1,inf
func.func @from_f64(%x: tensor<4xf64>) -> tensor<4xf16> {
  %y = arith.truncf %x : tensor<4xf64> to tensor<4xf16>
  return %y : tensor<4xf16>
}

// Up to 2^51 in size, these go through f64. The last two lie just past a tie of
// f32, which an f64 would turn into the tie itself.
// RUN: %each_way ref-runner %s --entry from_i64 --atol 0 --rtol 0 \
// RUN:   --input 8xi64=0,-16777217,16777219,2251799813685247,-2251799813685248,2251799813685248,1152921573326323713,-1152921573326323713 \
// RUN:   --expect 8xf32=0,-16777216,16777220,2251799813685248,-2251799813685248,2251799813685248,1152921642045800448,-1152921642045800448
func.func @from_i64(%x: tensor<8xi64>) -> tensor<8xf32> {
  %y = arith.sitofp %x : tensor<8xi64> to tensor<8xf32>
  return %y : tensor<8xf32>
}
