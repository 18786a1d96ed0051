// RUN: ref-opt %s --canonicalize | FileCheck %s

!p = tensor<?x3xi1>

// CHECK-LABEL: @identities
// CHECK-NEXT: return %arg0, %arg0, %arg0, %arg0, %arg0 :
func.func @identities(%p: !p) -> (!p, !p, !p, !p, !p) {
  %true = arith.constant dense<true> : tensor<1x3xi1>
  %false = arith.constant dense<false> : tensor<i1>
  %0 = ref.logical_binary and %true, %p : (tensor<1x3xi1>, !p) -> !p
  %1 = ref.logical_binary or %p, %false : (!p, tensor<i1>) -> !p
  %2 = ref.logical_binary xor %p, %false : (!p, tensor<i1>) -> !p
  %3 = ref.logical_binary and %p, %p : (!p, !p) -> !p
  %4 = ref.logical_binary or %p, %p : (!p, !p) -> !p
  return %0, %1, %2, %3, %4 : !p, !p, !p, !p, !p
}

// CHECK-LABEL: @decided_by_one_operand
// CHECK-DAG: %[[FALSE:.*]] = arith.constant dense<false> : tensor<3xi1>
// CHECK-DAG: %[[TRUE:.*]] = arith.constant dense<true> : tensor<3xi1>
// CHECK: return %[[FALSE]], %[[TRUE]], %[[FALSE]] :
func.func @decided_by_one_operand(%p: tensor<3xi1>) -> (tensor<3xi1>, tensor<3xi1>, tensor<3xi1>) {
  %true = arith.constant dense<true> : tensor<i1>
  %false = arith.constant dense<false> : tensor<i1>
  %0 = ref.logical_binary and %p, %false : (tensor<3xi1>, tensor<i1>) -> tensor<3xi1>
  %1 = ref.logical_binary or %true, %p : (tensor<i1>, tensor<3xi1>) -> tensor<3xi1>
  %2 = ref.logical_binary xor %p, %p : (tensor<3xi1>, tensor<3xi1>) -> tensor<3xi1>
  return %0, %1, %2 : tensor<3xi1>, tensor<3xi1>, tensor<3xi1>
}

// CHECK-LABEL: @constants_broadcast
// CHECK-NEXT: arith.constant dense<{{\[}}[false, true, true], [true, false, false]]>
// CHECK-NEXT: return
func.func @constants_broadcast() -> tensor<2x3xi1> {
  %p = arith.constant dense<[[true], [false]]> : tensor<2x1xi1>
  %q = arith.constant dense<[true, false, false]> : tensor<3xi1>
  %r = ref.logical_binary xor %p, %q : (tensor<2x1xi1>, tensor<3xi1>) -> tensor<2x3xi1>
  return %r : tensor<2x3xi1>
}

// CHECK-LABEL: @empty_constants
// CHECK-NEXT: arith.constant dense<> : tensor<2x0xi1>
// CHECK-NEXT: return
func.func @empty_constants() -> tensor<2x0xi1> {
  %p = arith.constant dense<[[true], [false]]> : tensor<2x1xi1>
  %q = arith.constant dense<> : tensor<0xi1>
  %r = ref.logical_binary or %p, %q : (tensor<2x1xi1>, tensor<0xi1>) -> tensor<2x0xi1>
  return %r : tensor<2x0xi1>
}

// The `?` may be 1, 3, or an error to report.
// CHECK-LABEL: @constant_may_stretch
// CHECK-COUNT-2: ref.logical_binary
func.func @constant_may_stretch(%p: tensor<?xi1>) -> (tensor<?xi1>, tensor<3xi1>) {
  %true = arith.constant dense<true> : tensor<3xi1>
  %0 = ref.logical_binary and %p, %true : (tensor<?xi1>, tensor<3xi1>) -> tensor<?xi1>
  %1 = ref.logical_binary or %p, %true : (tensor<?xi1>, tensor<3xi1>) -> tensor<3xi1>
  return %0, %1 : tensor<?xi1>, tensor<3xi1>
}

// CHECK-LABEL: @negation_stays
// CHECK: ref.logical_binary xor
func.func @negation_stays(%p: tensor<3xi1>) -> tensor<3xi1> {
  %true = arith.constant dense<true> : tensor<3xi1>
  %r = ref.logical_binary xor %p, %true : (tensor<3xi1>, tensor<3xi1>) -> tensor<3xi1>
  return %r : tensor<3xi1>
}
