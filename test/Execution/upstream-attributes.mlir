// From 2048 on, an f16 holds only even numbers. The last input is far below its smallest step.
// RUN: %each_way ref-runner %s --entry modes --atol 0 --rtol 0 --input 8xf32=2049,-2049,2051,2048.5,2050,1e6,-inf,-1e-20 \
// RUN:   --expect 8xf16=2048,-2048,2052,2048,2050,inf,-inf,0 \
// RUN:   --expect 8xf16=2048,-2050,2050,2048,2050,65504,-inf,-6e-8 \
// RUN:   --expect 8xf16=2050,-2048,2052,2050,2050,inf,-inf,0 \
// RUN:   --expect 8xf16=2048,-2048,2050,2048,2050,65504,-inf,0 \
// RUN:   --expect 8xf16=2050,-2050,2052,2048,2050,inf,-inf,0
!half = tensor<8xf16>
func.func @modes(%x: tensor<8xf32>) -> (!half, !half, !half, !half, !half) {
  %even = arith.truncf %x to_nearest_even : tensor<8xf32> to !half
  %down = arith.truncf %x downward : tensor<8xf32> to !half
  %up = arith.truncf %x upward : tensor<8xf32> to !half
  %zero = arith.truncf %x toward_zero : tensor<8xf32> to !half
  %away = arith.truncf %x to_nearest_away : tensor<8xf32> to !half
  return %even, %down, %up, %zero, %away : !half, !half, !half, !half, !half
}

// RUN: %each_way ref-runner %s --entry modes_from_f64 --atol 0 --rtol 0 --input 3xf64=256.0000000001,-1e300,nan \
// RUN:   --expect 3xf32=256.00003,-3.4028234e38,nan --expect 3xbf16=258,-3.3895e38,nan
func.func @modes_from_f64(%x: tensor<3xf64>) -> (tensor<3xf32>, tensor<3xbf16>) {
  %single = arith.truncf %x upward : tensor<3xf64> to tensor<3xf32>
  %half = arith.truncf %x upward : tensor<3xf64> to tensor<3xbf16>
  return %single, %half : tensor<3xf32>, tensor<3xbf16>
}

// RUN: %each_way ref-runner %s --entry flags --input 2xf32=inf,1 --input 2xi32=2147483647,7 \
// RUN:   --expect 2xf32=nan,0 --expect 2xi1=0,1 --expect 2xi32=715827882,2
func.func @flags(%x: tensor<2xf32>, %n: tensor<2xi32>) -> (tensor<2xf32>, tensor<2xi1>, tensor<2xi32>) {
  %difference = arith.subf %x, %x fastmath<fast> : tensor<2xf32>
  %three = arith.constant dense<3> : tensor<2xi32>
  %sum = arith.addi %n, %three overflow<nsw> : tensor<2xi32>
  %grew = arith.cmpi sgt, %sum, %n : tensor<2xi32>
  %third = arith.divsi %n, %three exact : tensor<2xi32>
  return %difference, %grew, %third : tensor<2xf32>, tensor<2xi1>, tensor<2xi32>
}
