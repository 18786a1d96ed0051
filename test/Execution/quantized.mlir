!one = !quant.uniform<i8:f32, 1.0>

// The steps are 0.5, 1.5, 2.5, -0.5 and -1.5; the odd zero point comes after.
// RUN: %each_way ref-runner %s --entry ties --input 5x1xi8=1,3,5,-1,-3 --input 1x1xi8=1 --expect 5x1xi8=3,5,5,3,1
!two = !quant.uniform<i8:f32, 2.0:3>
func.func @ties(%x: tensor<5x1x!one>, %w: tensor<1x1x!one>) -> tensor<5x1x!two> {
  %y = ref.batch_matmul %x, %w : (tensor<5x1x!one>, tensor<1x1x!one>) -> tensor<5x1x!two>
  return %y : tensor<5x1x!two>
}

// x is [1, -2], the columns are [3, 1], [-2, 4] and [80, 35], and the bias is
// [1.5, 2, 30]. So y is [2.5, -8, 40], in steps of 0.5 above 100.
// RUN: %each_way ref-runner %s --entry per_axis --input 1x2xui8=130,124 \
// RUN:   --expect 1x3xui8=105,84,150 --expect 1x3xui8=105,100,112
!x = !quant.uniform<u8:f32, 0.5:128>
!w = !quant.uniform<i8:f32:0, {1.0:-1, 2.0:1, 0.25:-200}>
!b = !quant.uniform<i32:f32, 0.25>
!y = !quant.uniform<u8<0:150>:f32, 0.5:100>
func.func @per_axis(%x: tensor<1x2x!x>) -> (tensor<1x3x!y>, tensor<1x3x!y>) {
  %w_bits = arith.constant dense<[[2, 0], [0, 3], [120, -60]]> : tensor<3x2xi8>
  %b_bits = arith.constant dense<[6, 8, 120]> : tensor<3xi32>
  %w = quant.scast %w_bits : tensor<3x2xi8> to tensor<3x2x!w>
  %b = quant.scast %b_bits : tensor<3xi32> to tensor<3x!b>
  %0 = ref.fully_connected %x, %w, %b {transpose_weights} : (tensor<1x2x!x>, tensor<3x2x!w>, tensor<3x!b>) -> tensor<1x3x!y>
  %1 = ref.fully_connected %x, %w, %b {transpose_weights, activation = #ref.activation<relu6>}
      : (tensor<1x2x!x>, tensor<3x2x!w>, tensor<3x!b>) -> tensor<1x3x!y>
  return %0, %1 : tensor<1x3x!y>, tensor<1x3x!y>
}

// Each sum is 2 * 128 * 128 = 32768 before its bias.
// RUN: %each_way ref-runner %s --entry accumulator --input 1x2xi8=-128 --input 2x3xi8=-128 \
// RUN:   --input 3xi64=1,2147483647,-9000000000 --expect 1x3xi32=32769,2147483647,-2147483648
func.func @accumulator(%x: tensor<1x2x!one>, %w: tensor<2x3x!one>, %b: tensor<3xi64>) -> tensor<1x3xi32> {
  %y = ref.fully_connected %x, %w, %b : (tensor<1x2x!one>, tensor<2x3x!one>, tensor<3xi64>) -> tensor<1x3xi32>
  return %y : tensor<1x3xi32>
}

// The sums are 2^40 and 2^32, and a step is 2^30.
// RUN: %each_way ref-runner %s --entry sums_past_32_bits --input 1x1024xi16=-32768 --input 1024x1xi8=-128 \
// RUN:   --expect 1x1xi16=1024 --expect 1x1xi16=4
!in16 = !quant.uniform<i16:f32, 1.0>
!out16 = !quant.uniform<i16:f32, 1073741824.0>
func.func @sums_past_32_bits(%x: tensor<1x1024x!in16>, %w: tensor<1024x1x!one>) -> (tensor<1x1x!out16>, tensor<1x1x!out16>) {
  %0 = ref.batch_matmul %x, %x {transpose_rhs} : (tensor<1x1024x!in16>, tensor<1x1024x!in16>) -> tensor<1x1x!out16>
  %1 = ref.batch_matmul %x, %w : (tensor<1x1024x!in16>, tensor<1024x1x!one>) -> tensor<1x1x!out16>
  return %0, %1 : tensor<1x1x!out16>, tensor<1x1x!out16>
}

// The bias is past the range of i64, and the sum must not wrap it round.
// RUN: %each_way ref-runner %s --entry huge_bias --input 1x1xi8=1 --input 1x2xi8=1,-1 --input 2xi32=1,-1 \
// RUN:   --expect 1x2xi8=127,-128
!huge = !quant.uniform<i32:f32, 1.0e30>
func.func @huge_bias(%x: tensor<1x1x!one>, %w: tensor<1x2x!one>, %b: tensor<2x!huge>) -> tensor<1x2x!one> {
  %y = ref.fully_connected %x, %w, %b : (tensor<1x1x!one>, tensor<1x2x!one>, tensor<2x!huge>) -> tensor<1x2x!one>
  return %y : tensor<1x2x!one>
}

// A matrix times its adjugate is its determinant, -8, times the identity.
// RUN: %each_way ref-runner %s --entry adjugate --input 2x2xui8=132,136,140,144 --expect 2x2xi8=-8,0,0,-8
func.func @adjugate(%x: tensor<2x2x!x>) -> tensor<2x2x!one> {
  %y = ref.batch_matmul %x, %x {adjugate_lhs} : (tensor<2x2x!x>, tensor<2x2x!x>) -> tensor<2x2x!one>
  return %y : tensor<2x2x!one>
}

// RUN: %each_way ref-runner %s --entry casts --input 6xf32=0.25,0.75,-1.3,nan,inf,-1e30 \
// RUN:   --expect 6xf32=0,1,-1.5,0,63.5,-64
func.func @casts(%real: tensor<6xf32>) -> tensor<6xf32> {
  %q = quant.qcast %real : tensor<6xf32> to tensor<6x!x>
  %back = quant.dcast %q : tensor<6x!x> to tensor<6xf32>
  return %back : tensor<6xf32>
}

// Sums of 2 and -2 must not carry the largest biases round to the other end.
// RUN: %each_way ref-runner %s --entry largest_bias --input 1x1xi8=2 --input 1x2xi8=1,-1 \
// RUN:   --input 2xi64=9223372036854775807,-9223372036854775808 --expect 1x2xi8=127,-128 --expect 1x2xi8=127,-128
!unit = !quant.uniform<i8:f32, 1.0>
func.func @largest_bias(%x: tensor<1x1x!unit>, %w: tensor<1x2x!unit>, %given: tensor<2xi64>)
    -> (tensor<1x2x!unit>, tensor<1x2x!unit>) {
  %fixed = arith.constant dense<[9223372036854775807, -9223372036854775808]> : tensor<2xi64>
  %0 = ref.fully_connected %x, %w, %given : (tensor<1x1x!unit>, tensor<1x2x!unit>, tensor<2xi64>) -> tensor<1x2x!unit>
  %1 = ref.fully_connected %x, %w, %fixed : (tensor<1x1x!unit>, tensor<1x2x!unit>, tensor<2xi64>) -> tensor<1x2x!unit>
  return %0, %1 : tensor<1x2x!unit>, tensor<1x2x!unit>
}
