// RUN: ref-opt %s --split-input-file --verify-diagnostics

// T6
!w = tensor<4x2x!quant.uniform<i4:f32:{0:1, 1:2}, {{1.0}, {1.0}, {1.0}, {1.0}}>>
func.func @one_block_may_span_n(%x: tensor<1x4xf32>, %w: !w) -> tensor<1x2xf32> {
  %y = ref.fully_connected %x, %w : (tensor<1x4xf32>, !w) -> tensor<1x2xf32>
  return %y : tensor<1x2xf32>
}

// -----

!w = tensor<1x4x!quant.uniform<i4:f32:{0:1, 1:2}, {{1.0, 1.0}}>>
func.func @along_n(%x: tensor<1x1xf32>, %w: !w) -> tensor<1x4xf32> {
  // expected-error @+1 {{has blocks along axis 1, but can have them only along axis 0}}
  %y = ref.fully_connected %x, %w : (tensor<1x1xf32>, !w) -> tensor<1x4xf32>
  return %y : tensor<1x4xf32>
}

// -----

!w = tensor<3x1x!quant.uniform<i4:f32:{0:2, 1:1}, {{1.0}, {1.0}}>>
func.func @short_block(%x: tensor<1x3xf32>, %w: !w) -> tensor<1x1xf32> {
  // expected-error @+1 {{has blocks of 2 along axis 0, which do not divide}}
  %y = ref.batch_matmul %x, %w : (tensor<1x3xf32>, !w) -> tensor<1x1xf32>
  return %y : tensor<1x1xf32>
}

// -----

!w = tensor<4x1x!quant.uniform<i8:f32:{0:2, 1:1}, {{1.0}}>>
func.func @too_few_scales(%x: tensor<1x4xf32>, %w: !w) -> tensor<1x1xf32> {
  // expected-error @+1 {{needs a scale for each of 2 blocks}}
  %y = ref.batch_matmul %x, %w : (tensor<1x4xf32>, !w) -> tensor<1x1xf32>
  return %y : tensor<1x1xf32>
}

// -----

!w = tensor<?x1x!quant.uniform<i8:f32:{0:2, 1:1}, {{1.0}}>>
func.func @unknown_size(%x: tensor<1x2xf32>, %w: !w) -> tensor<1x1xf32> {
  // expected-error @+1 {{in a tensor of static sizes}}
  %y = ref.batch_matmul %x, %w : (tensor<1x2xf32>, !w) -> tensor<1x1xf32>
  return %y : tensor<1x1xf32>
}

// -----

// T1
!w = tensor<2x1x!quant.uniform<u8:f32:{0:2, 1:1}, {{1.0}}>>
func.func @unsigned(%x: tensor<1x2xf32>, %w: !w) -> tensor<1x1xf32> {
  // expected-error @+1 {{the legal element types are}}
  %y = ref.batch_matmul %x, %w : (tensor<1x2xf32>, !w) -> tensor<1x1xf32>
  return %y : tensor<1x1xf32>
}
