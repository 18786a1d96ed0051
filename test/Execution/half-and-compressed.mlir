// The sums are 2049 and 2051, ties between f16 neighbours. Summed in f16, both
// would stay at 2048.
// RUN: %each_way ref-runner %s --entry f16 --input 2x3xf16=2048,0,0,2048,1,1 \
// RUN:   --expect 2x1xf16=2048,2052 --expect 2x1xf32=2049,2051
func.func @f16(%x: tensor<2x3xf16>) -> (tensor<2x1xf16>, tensor<2x1xf32>) {
  %w = arith.constant dense<1.> : tensor<3x1xf16>
  %b = arith.constant dense<1.> : tensor<1xf16>
  %0 = ref.fully_connected %x, %w, %b : (tensor<2x3xf16>, tensor<3x1xf16>, tensor<1xf16>) -> tensor<2x1xf16>
  %1 = ref.fully_connected %x, %w, %b : (tensor<2x3xf16>, tensor<3x1xf16>, tensor<1xf16>) -> tensor<2x1xf32>
  return %0, %1 : tensor<2x1xf16>, tensor<2x1xf32>
}

// RUN: %each_way ref-runner %s --entry bf16 --input 2x3xbf16=256,0,0,256,1,1 --input 3x1xbf16=1 \
// RUN:   --expect 2x1xbf16=256,260
func.func @bf16(%x: tensor<2x3xbf16>, %w: tensor<3x1xbf16>) -> tensor<2x1xbf16> {
  %b = arith.constant dense<1.> : tensor<1xf32>
  %y = ref.fully_connected %x, %w, %b : (tensor<2x3xbf16>, tensor<3x1xbf16>, tensor<1xf32>) -> tensor<2x1xbf16>
  return %y : tensor<2x1xbf16>
}

// The input needs more bits than any of the weights' types has.
// RUN: %each_way ref-runner %s --entry weight_only --input 1x2xf32=4097,1 \
// RUN:   --expect 1x2xf32=4099,-1993.5 --expect 1x2xf32=2049 --expect 1x2xf32=8196
!w = !quant.uniform<u8:f32:1, {0.5:128, 0.25:2}>
func.func @weight_only(%x: tensor<1x2xf32>) -> (tensor<1x2xf32>, tensor<1x2xf32>, tensor<1x2xf32>) {
  %bits = arith.constant dense<[[130, 0], [132, 222]]> : tensor<2x2xi8>
  %q8 = quant.scast %bits : tensor<2x2xi8> to tensor<2x2x!w>
  %f16 = arith.constant dense<0.5> : tensor<2x2xf16>
  %bf16 = arith.constant dense<2.> : tensor<2x2xbf16>
  %0 = ref.batch_matmul %x, %q8 : (tensor<1x2xf32>, tensor<2x2x!w>) -> tensor<1x2xf32>
  %1 = ref.batch_matmul %x, %f16 : (tensor<1x2xf32>, tensor<2x2xf16>) -> tensor<1x2xf32>
  %2 = ref.batch_matmul %x, %bf16 : (tensor<1x2xf32>, tensor<2x2xbf16>) -> tensor<1x2xf32>
  return %0, %1, %2 : tensor<1x2xf32>, tensor<1x2xf32>, tensor<1x2xf32>
}
