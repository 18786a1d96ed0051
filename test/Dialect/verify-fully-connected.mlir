// RUN: ref-opt %s --split-input-file --verify-diagnostics

func.func @c1_input(%a: tensor<f32>, %b: tensor<1x4xf32>) {
  // expected-error @+1 {{input has rank 0 but needs at least 1}}
  %r = ref.fully_connected %a, %b : (tensor<f32>, tensor<1x4xf32>) -> tensor<1x4xf32>
  return
}

// -----

func.func @c1_weights(%a: tensor<2x3xf32>, %b: tensor<1x3x4xf32>) {
  // expected-error @+1 {{weights have rank 3 but need 2}}
  %r = ref.fully_connected %a, %b : (tensor<2x3xf32>, tensor<1x3x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c1_bias(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>, %c: tensor<1x4xf32>) {
  // expected-error @+1 {{bias has rank 2 but needs 1}}
  %r = ref.fully_connected %a, %b, %c : (tensor<2x3xf32>, tensor<3x4xf32>, tensor<1x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c2_bias_length(%a: tensor<2x3xf32>, %b: tensor<4x3xf32>, %c: tensor<3xf32>) {
  // expected-error @+1 {{weights have N = 4 but bias has length 3}}
  %r = ref.fully_connected %a, %b, %c {transpose_weights} : (tensor<2x3xf32>, tensor<4x3xf32>, tensor<3xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c2_bias_does_not_broadcast(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>, %c: tensor<1xf32>) {
  // expected-error @+1 {{weights have N = 4 but bias has length 1}}
  %r = ref.fully_connected %a, %b, %c : (tensor<2x3xf32>, tensor<3x4xf32>, tensor<1xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c3_last_axis(%a: tensor<2x6xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{the input's last axis is 6 but weights have K = 3}}
  %r = ref.fully_connected %a, %b {keep_dims} : (tensor<2x6xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c4_does_not_divide(%a: tensor<2x5xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{input has 10 elements, which K = 3 does not divide}}
  %r = ref.fully_connected %a, %b : (tensor<2x5xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
  return
}

// -----

func.func @c4_zero_k(%a: tensor<2x5xf32>, %b: tensor<0x4xf32>) {
  // expected-error @+1 {{input has 10 elements, which K = 0 does not divide}}
  %r = ref.fully_connected %a, %b : (tensor<2x5xf32>, tensor<0x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @c4_count_overflows(%a: tensor<4294967296x4294967296x2xf32>, %b: tensor<2x4xf32>) {
  // expected-error @+1 {{more elements than fit in 63 bits}}
  %r = ref.fully_connected %a, %b : (tensor<4294967296x4294967296x2xf32>, tensor<2x4xf32>) -> tensor<?x4xf32>
  return
}

// -----

!q8 = !quant.uniform<i8:f32, 0.5>
func.func @c5_accumulator(%a: tensor<2x3x!q8>, %b: tensor<3x4x!q8>) {
  // expected-error @+1 {{cannot have activation relu}}
  %r = ref.fully_connected %a, %b {activation = #ref.activation<relu>} : (tensor<2x3x!q8>, tensor<3x4x!q8>) -> tensor<2x4xi32>
  return
}

// -----

func.func @g1_rows(%a: tensor<2x6xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{result is 'tensor<2x4xf32>' but the operands give 'tensor<4x4xf32>'}}
  %r = ref.fully_connected %a, %b : (tensor<2x6xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @g2_misspelt(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) {
  // expected-error @+1 {{unknown attribute "keep_num_dims"}}
  %r = ref.fully_connected %a, %b {keep_num_dims} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}
