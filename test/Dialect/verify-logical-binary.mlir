// RUN: ref-opt %s --split-input-file --verify-diagnostics

func.func @c1_sizes_differ(%a: tensor<2x3xi1>, %b: tensor<2xi1>) {
  // expected-error @+1 {{sizes 3 of lhs and 2 of rhs do not broadcast}}
  %r = ref.logical_binary and %a, %b : (tensor<2x3xi1>, tensor<2xi1>) -> tensor<2x3xi1>
  return
}

// -----

func.func @c2_bytes(%a: tensor<2xi8>, %b: tensor<2xi8>) {
  // expected-error @+1 {{must be ranked tensor of 1-bit signless integer values, but got 'tensor<2xi8>'}}
  %r = ref.logical_binary or %a, %b : (tensor<2xi8>, tensor<2xi8>) -> tensor<2xi1>
  return
}

// -----

func.func @g1_one_against_zero(%a: tensor<1xi1>, %b: tensor<0xi1>) {
  // expected-error @+1 {{result is 'tensor<1xi1>' but the operands give 'tensor<0xi1>'}}
  %r = ref.logical_binary xor %a, %b : (tensor<1xi1>, tensor<0xi1>) -> tensor<1xi1>
  return
}

// -----

func.func @g2_unknown(%a: tensor<2xi1>, %b: tensor<2xi1>) {
  // expected-error @+1 {{unknown attribute "negate"}}
  %r = ref.logical_binary and %a, %b {negate} : (tensor<2xi1>, tensor<2xi1>) -> tensor<2xi1>
  return
}
