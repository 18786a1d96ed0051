// Cancelling and variables, from C.
// RUN: test-c-calls %s | FileCheck %s --match-full-lines
// CHECK:      session 102
// CHECK-NEXT: error: {{.*}}cancelled
// CHECK-NEXT: session 105
// CHECK-NEXT: session 103
// CHECK-NEXT: variable total
// CHECK-NEXT: error: {{.*}}
// CHECK-NEXT: own 104 104
func.func @main(%end: tensor<i64> {ref.name = "end"},
                %total: tensor<i64> {ref.name = "total", ref.initial = dense<100> : tensor<i64>})
    -> (tensor<i64>, tensor<i64>) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %limit = tensor.extract %end[] : tensor<i64>
  %last = scf.while (%i = %zero) : (i64) -> i64 {
    %goes = arith.cmpi ne, %i, %limit : i64
    scf.condition(%goes) %i : i64
  } do {
  ^body(%i: i64):
    %next = arith.addi %i, %one : i64
    scf.yield %next : i64
  }
  %counted = tensor.from_elements %last : tensor<i64>
  %sum = arith.addi %total, %counted : tensor<i64>
  return %sum, %sum : tensor<i64>, tensor<i64>
}
