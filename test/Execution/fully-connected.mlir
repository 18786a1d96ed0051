// RUN: %each_way ref-runner %s --entry activations --input 2x2xf32=1,2,nan,0 \
// RUN:   --expect 2x3xf32=-3,0.5,8,nan,nan,nan --expect 2x3xf32=0,0.5,8,nan,nan,nan \
// RUN:   --expect 2x3xf32=0,0.5,6,nan,nan,nan --expect 2x3xf32=-1,0.5,1,nan,nan,nan
!x = tensor<2x2xf32>
!y = tensor<2x3xf32>
!b = tensor<3xf32>
func.func @activations(%x: !x) -> (!y, !y, !y, !y) {
  %w = arith.constant dense<[[-2., 1., 3.], [-1., 0., 2.]]> : !y
  %b = arith.constant dense<[1., -0.5, 1.]> : !b
  %0 = ref.fully_connected %x, %w, %b : (!x, !y, !b) -> !y
  %1 = ref.fully_connected %x, %w, %b {activation = #ref.activation<relu>} : (!x, !y, !b) -> !y
  %2 = ref.fully_connected %x, %w, %b {activation = #ref.activation<relu6>} : (!x, !y, !b) -> !y
  %3 = ref.fully_connected %x, %w, %b {activation = #ref.activation<relu_n1_to_1>} : (!x, !y, !b) -> !y
  return %0, %1, %2, %3 : !y, !y, !y, !y
}

// RUN: %each_way ref-runner %s --entry rows --input 2x1x3xf32=1,2,3,4,5,6 --input 1x2xf32=10,1 \
// RUN:   --expect 3x1xf32=12,34,56 --expect 2x1x1xf32=6,15
func.func @rows(%x: tensor<2x1x3xf32>, %w: tensor<1x2xf32>) -> (tensor<3x1xf32>, tensor<2x1x1xf32>) {
  %flat = ref.fully_connected %x, %w {transpose_weights} : (tensor<2x1x3xf32>, tensor<1x2xf32>) -> tensor<3x1xf32>
  %ones = arith.constant dense<1.> : tensor<3x1xf32>
  %kept = ref.fully_connected %x, %ones {keep_dims} : (tensor<2x1x3xf32>, tensor<3x1xf32>) -> tensor<2x1x1xf32>
  return %flat, %kept : tensor<3x1xf32>, tensor<2x1x1xf32>
}

// RUN: %each_way ref-runner %s --entry empty_k --expect 2x3xf32=0,2,3,0,2,3
func.func @empty_k(%x: tensor<2x0xf32>, %w: tensor<0x3xf32>) -> !y {
  %b = arith.constant dense<[-1., 2., 3.]> : !b
  %y = ref.fully_connected %x, %w, %b {activation = #ref.activation<relu>} : (tensor<2x0xf32>, tensor<0x3xf32>, !b) -> !y
  return %y : !y
}

// RUN: %each_way ref-runner %s --entry resource --input 2xf32=3,4 --expect 1x1xf32=11
func.func @resource(%x: tensor<2xf32>) -> tensor<1x1xf32> {
  %w = arith.constant dense_resource<one_two> : tensor<2x1xf32>
  %y = ref.fully_connected %x, %w : (tensor<2xf32>, tensor<2x1xf32>) -> tensor<1x1xf32>
  return %y : tensor<1x1xf32>
}

{-# dialect_resources: {builtin: {one_two: "0x040000000000803F00000040"}} #-}
