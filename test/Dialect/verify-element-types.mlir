// RUN: ref-opt %s --split-input-file --verify-diagnostics

func.func @t1_f64_by_f32(%a: tensor<2x2xf64>, %b: tensor<2x2xf32>) {
  // expected-error @+1 {{cannot take 'f64' x 'f32' -> 'f64'; the legal element types are}}
  %r = ref.batch_matmul %a, %b : (tensor<2x2xf64>, tensor<2x2xf32>) -> tensor<2x2xf64>
  return
}

// -----

func.func @t1_i32_widened(%a: tensor<2x2xi32>) {
  // expected-error @+1 {{f64, i32 or i64 throughout}}
  %r = ref.batch_matmul %a, %a : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi64>
  return
}

// -----

func.func @t1_narrow_bias_for_i64(%a: tensor<2x2xi64>, %c: tensor<2xi32>) {
  // expected-error @+1 {{the legal element types are}}
  %r = ref.fully_connected %a, %a, %c : (tensor<2x2xi64>, tensor<2x2xi64>, tensor<2xi32>) -> tensor<2x2xi64>
  return
}

// -----

func.func @t1_plain_integers(%a: tensor<2x2xi8>, %b: tensor<2x2xi8>) {
  // expected-error @+1 {{the legal element types are}}
  %r = ref.batch_matmul %a, %b : (tensor<2x2xi8>, tensor<2x2xi8>) -> tensor<2x2xi32>
  return
}

// -----

func.func @t1_mixed_halves(%a: tensor<2x2xf16>, %b: tensor<2x2xbf16>) {
  // expected-error @+1 {{the legal element types are}}
  %r = ref.batch_matmul %a, %b : (tensor<2x2xf16>, tensor<2x2xbf16>) -> tensor<2x2xf32>
  return
}

// -----

func.func @t1_f32_narrowed(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) {
  // expected-error @+1 {{the legal element types are}}
  %r = ref.batch_matmul %a, %b : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf16>
  return
}

// -----

!q16 = !quant.uniform<i16:f32, 0.5>
func.func @t1_f32_by_q16(%a: tensor<2x2xf32>, %b: tensor<2x2x!q16>) {
  // expected-error @+1 {{the legal element types are}}
  %r = ref.batch_matmul %a, %b : (tensor<2x2xf32>, tensor<2x2x!q16>) -> tensor<2x2xf32>
  return
}

// -----

!q8 = !quant.uniform<i8:f32, 0.5>
!q16 = !quant.uniform<i16:f32, 0.5>
func.func @t1_q8_by_q16(%a: tensor<2x2x!q8>, %b: tensor<2x2x!q16>) {
  // expected-error @+1 {{the legal element types are}}
  %r = ref.batch_matmul %a, %b : (tensor<2x2x!q8>, tensor<2x2x!q16>) -> tensor<2x2x!q8>
  return
}

// -----

!q8 = !quant.uniform<i8:f32, 0.5>
func.func @t1_q8_to_float(%a: tensor<2x2x!q8>, %b: tensor<2x2x!q8>) {
  // expected-error @+1 {{the legal element types are}}
  %r = ref.batch_matmul %a, %b : (tensor<2x2x!q8>, tensor<2x2x!q8>) -> tensor<2x2xf32>
  return
}

// -----

!q8 = !quant.uniform<i8:f32, 0.5>
!q16 = !quant.uniform<i16:f32, 0.5>
func.func @t1_q16_accumulator(%a: tensor<2x2x!q16>, %b: tensor<2x2x!q8>) {
  // expected-error @+1 {{the legal element types are}}
  %r = ref.batch_matmul %a, %b : (tensor<2x2x!q16>, tensor<2x2x!q8>) -> tensor<2x2xi32>
  return
}

// -----

!q8 = !quant.uniform<i8:f32, 0.5>
!u16 = !quant.uniform<u16:f32, 0.5>
func.func @t1_unsigned_16(%a: tensor<2x2x!u16>, %b: tensor<2x2x!q8>) {
  // expected-error @+1 {{the legal element types are}}
  %r = ref.batch_matmul %a, %b : (tensor<2x2x!u16>, tensor<2x2x!q8>) -> tensor<2x2x!u16>
  return
}

// -----

!q4 = !quant.uniform<i4:f32, 0.5>
func.func @t1_four_bits(%a: tensor<2x2xf32>, %b: tensor<2x2x!q4>) {
  // expected-error @+1 {{the legal element types are}}
  %r = ref.batch_matmul %a, %b : (tensor<2x2xf32>, tensor<2x2x!q4>) -> tensor<2x2xf32>
  return
}

// -----

!half = !quant.uniform<i8:f16, 0.5>
func.func @t1_expressed_in_f16(%a: tensor<2x2xf32>, %b: tensor<2x2x!half>) {
  // expected-error @+1 {{the legal element types are}}
  %r = ref.batch_matmul %a, %b : (tensor<2x2xf32>, tensor<2x2x!half>) -> tensor<2x2xf32>
  return
}

// -----

func.func @t1_half_bias_for_f32(%a: tensor<2x2xf32>, %b: tensor<2x2xf16>, %c: tensor<2xf16>) {
  // expected-error @+1 {{cannot take 'f32' x 'f16' + 'f16' -> 'f32'}}
  %r = ref.fully_connected %a, %b, %c : (tensor<2x2xf32>, tensor<2x2xf16>, tensor<2xf16>) -> tensor<2x2xf32>
  return
}

// -----

!q8 = !quant.uniform<i8:f32, 0.5>
func.func @t1_float_bias_for_q8(%a: tensor<2x2x!q8>, %b: tensor<2x2x!q8>, %c: tensor<2xf32>) {
  // expected-error @+1 {{the legal element types are}}
  %r = ref.fully_connected %a, %b, %c : (tensor<2x2x!q8>, tensor<2x2x!q8>, tensor<2xf32>) -> tensor<2x2x!q8>
  return
}

// -----

!q8 = !quant.uniform<i8:f32, 0.5>
!axis0 = !quant.uniform<i8:f32:0, {0.5, 0.25}>
func.func @t2_input(%a: tensor<2x2x!axis0>, %b: tensor<2x2x!q8>) {
  // expected-error @+1 {{per-axis types for weights and bias only}}
  %r = ref.batch_matmul %a, %b : (tensor<2x2x!axis0>, tensor<2x2x!q8>) -> tensor<2x2x!q8>
  return
}

// -----

!q8 = !quant.uniform<i8:f32, 0.5>
!axis1 = !quant.uniform<i8:f32:1, {0.5, 0.25}>
func.func @t2_result(%a: tensor<2x2x!q8>, %b: tensor<2x2x!q8>) {
  // expected-error @+1 {{per-axis types for weights and bias only}}
  %r = ref.fully_connected %a, %b : (tensor<2x2x!q8>, tensor<2x2x!q8>) -> tensor<2x2x!axis1>
  return
}

// -----

!axis0 = !quant.uniform<i8:f32:0, {0.5, 0.25}>
func.func @t3_along_k(%a: tensor<2x2xf32>, %b: tensor<2x2x!axis0>) {
  // expected-error @+1 {{scales along axis 0 of the weights, but N is axis 1}}
  %r = ref.fully_connected %a, %b : (tensor<2x2xf32>, tensor<2x2x!axis0>) -> tensor<2x2xf32>
  return
}

// -----

!axis1 = !quant.uniform<i8:f32:1, {0.5, 0.25}>
func.func @t3_transposed(%a: tensor<2x2xf32>, %b: tensor<2x2x!axis1>) {
  // expected-error @+1 {{scales along axis 1 of the weights, but N is axis 0}}
  %r = ref.batch_matmul %a, %b {transpose_rhs} : (tensor<2x2xf32>, tensor<2x2x!axis1>) -> tensor<2x2xf32>
  return
}

// -----

!axis2 = !quant.uniform<i8:f32:2, {0.5, 0.25}>
func.func @t3_channels_last(%a: tensor<2x2x2xf32>, %b: tensor<2x2x2x!axis2>) {
  // expected-error @+1 {{scales along axis 2 of the weights, but N is axis 1}}
  %r = ref.batch_matmul %a, %b {channels_last} : (tensor<2x2x2xf32>, tensor<2x2x2x!axis2>) -> tensor<2x2x2xf32>
  return
}

// -----

!axis1 = !quant.uniform<i8:f32:1, {0.5, 0.25}>
func.func @t4_weights(%a: tensor<2x2xf32>, %b: tensor<2x3x!axis1>) {
  // expected-error @+1 {{has N = 3 but 2 scales for the rhs}}
  %r = ref.batch_matmul %a, %b : (tensor<2x2xf32>, tensor<2x3x!axis1>) -> tensor<2x3xf32>
  return
}

// -----

!q8 = !quant.uniform<i8:f32, 0.5>
!bias = !quant.uniform<i32:f32:0, {0.5, 0.25}>
func.func @t4_bias(%a: tensor<2x2x!q8>, %b: tensor<2x3x!q8>, %c: tensor<?x!bias>) {
  // expected-error @+1 {{has N = 3 but 2 scales for the bias}}
  %r = ref.fully_connected %a, %b, %c : (tensor<2x2x!q8>, tensor<2x3x!q8>, tensor<?x!bias>) -> tensor<2x3x!q8>
  return
}

// -----

!q8 = !quant.uniform<i8:f32, 0.5>
!shifted = !quant.uniform<i32:f32, 0.5:1>
func.func @t5_per_tensor(%a: tensor<2x2x!q8>, %b: tensor<2x2x!q8>, %c: tensor<2x!shifted>) {
  // expected-error @+1 {{needs a bias with zero point 0}}
  %r = ref.fully_connected %a, %b, %c : (tensor<2x2x!q8>, tensor<2x2x!q8>, tensor<2x!shifted>) -> tensor<2x2x!q8>
  return
}

// -----

!q8 = !quant.uniform<i8:f32, 0.5>
!shifted_axis = !quant.uniform<i32:f32:0, {0.5, 0.25:1}>
func.func @t5_per_axis(%a: tensor<2x2x!q8>, %b: tensor<2x2x!q8>, %c: tensor<2x!shifted_axis>) {
  // expected-error @+1 {{needs a bias with zero point 0}}
  %r = ref.fully_connected %a, %b, %c : (tensor<2x2x!q8>, tensor<2x2x!q8>, tensor<2x!shifted_axis>) -> tensor<2x2x!q8>
  return
}
