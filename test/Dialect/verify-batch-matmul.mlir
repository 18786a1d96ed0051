// RUN: ref-opt %s --split-input-file --verify-diagnostics

func.func @c1_rank(%a: tensor<3xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{lhs has rank 1 but needs at least 2}}
  %r = ref.batch_matmul %a, %b : (tensor<3xf32>, tensor<3x4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c1_rank_channels_last(%a: tensor<2x3x1xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{rhs has rank 2 but needs at least 3}}
  %r = ref.batch_matmul %a, %b {channels_last} : (tensor<2x3x1xf32>, tensor<3x4xf32>) -> tensor<2x4x1xf32>
  return
}

// -----

func.func @c2_k_differs(%a: tensor<2x3xf32>, %b: tensor<4x5xf32>) {
  // expected-error @+1 {{lhs has K = 3 but rhs has K = 4}}
  %r = ref.batch_matmul %a, %b : (tensor<2x3xf32>, tensor<4x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @c2_k_differs_after_transposes(%a: tensor<2x3xf32>, %b: tensor<3x5xf32>) {
  // expected-error @+1 {{lhs has K = 2 but rhs has K = 5}}
  %r = ref.batch_matmul %a, %b {transpose_lhs, transpose_rhs} : (tensor<2x3xf32>, tensor<3x5xf32>) -> tensor<3x3xf32>
  return
}

// -----

func.func @c2_k_does_not_broadcast(%a: tensor<2x1xf32>, %b: tensor<4x5xf32>) {
  // expected-error @+1 {{lhs has K = 1 but rhs has K = 4}}
  %r = ref.batch_matmul %a, %b : (tensor<2x1xf32>, tensor<4x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @c2_k_is_known_from_a_square(%a: tensor<3x?xf32>, %b: tensor<4x5xf32>) {
  // expected-error @+1 {{lhs has K = 3 but rhs has K = 4}}
  %r = ref.batch_matmul %a, %b {adjugate_lhs} : (tensor<3x?xf32>, tensor<4x5xf32>) -> tensor<3x5xf32>
  return
}

// -----

func.func @c3_batches_differ(%a: tensor<2x1x1xf32>, %b: tensor<7x3x1x1xf32>) {
  // expected-error @+1 {{batch sizes 2 of lhs and 3 of rhs do not broadcast}}
  %r = ref.batch_matmul %a, %b : (tensor<2x1x1xf32>, tensor<7x3x1x1xf32>) -> tensor<7x3x1x1xf32>
  return
}

// -----

func.func @c3_empty_batch_does_not_stretch(%a: tensor<0x1x1xf32>, %b: tensor<3x1x1xf32>) {
  // expected-error @+1 {{batch sizes 0 of lhs and 3 of rhs do not broadcast}}
  %r = ref.batch_matmul %a, %b : (tensor<0x1x1xf32>, tensor<3x1x1xf32>) -> tensor<3x1x1xf32>
  return
}

// -----

func.func @c3_channels_differ(%a: tensor<1x1x2xf32>, %b: tensor<1x1x3xf32>) {
  // expected-error @+1 {{batch sizes 2 of lhs and 3 of rhs do not broadcast}}
  %r = ref.batch_matmul %a, %b {channels_last} : (tensor<1x1x2xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
  return
}

// -----

func.func @c4_not_square(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{adjugate_rhs needs a square matrix, but rhs is 3x4}}
  %r = ref.batch_matmul %a, %b {adjugate_rhs} : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c5_lhs(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) {
  // expected-error @+1 {{cannot have both adjugate_lhs and transpose_lhs}}
  %r = ref.batch_matmul %a, %b {adjugate_lhs, transpose_lhs} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @c5_rhs(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) {
  // expected-error @+1 {{cannot have both adjugate_rhs and transpose_rhs}}
  %r = ref.batch_matmul %a, %b {adjugate_rhs, transpose_rhs} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

!q8 = !quant.uniform<i8:f32, 0.5>
func.func @c6_accumulator(%a: tensor<2x2x!q8>, %b: tensor<2x2x!q8>) {
  // expected-error @+1 {{its result cannot be 'i32'}}
  %r = ref.batch_matmul %a, %b {adjugate_lhs} : (tensor<2x2x!q8>, tensor<2x2x!q8>) -> tensor<2x2xi32>
  return
}

// -----

func.func @g1_size(%a: tensor<2x3xf32>, %b: tensor<3x?xf32>) {
  // expected-error @+1 {{result is 'tensor<3x4xf32>' but the operands give 'tensor<2x?xf32>'}}
  %r = ref.batch_matmul %a, %b : (tensor<2x3xf32>, tensor<3x?xf32>) -> tensor<3x4xf32>
  return
}

// -----

func.func @g1_rank(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{result is 'tensor<1x2x4xf32>' but the operands give 'tensor<2x4xf32>'}}
  %r = ref.batch_matmul %a, %b : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<1x2x4xf32>
  return
}

// -----

func.func @g2_misspelt(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) {
  // expected-error @+1 {{unknown attribute "transpose_b"; its own are adjugate_lhs,}}
  %r = ref.batch_matmul %a, %b {transpose_b} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @g2_no_activation(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) {
  // expected-error @+1 {{unknown attribute "activation"}}
  %r = ref.batch_matmul %a, %b {activation = #ref.activation<relu>} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @false_is_no_unit_attribute(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) {
  // expected-error @+1 {{transpose_lhs}}
  %r = ref.batch_matmul %a, %b {transpose_lhs = false} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}
