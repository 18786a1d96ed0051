// DEFINE: %{run} = ref-runner %s --reference

// RUN: %{run} --entry floats --input 2x2xf32=1,-2.5,3e2,+4 | FileCheck %s
// RUN: %{run} --entry floats --input "2x2xf64=[[1, -2.5], [300, 4]]" | FileCheck %s
// RUN: %{run} --entry floats --input "2x2xbf16=1 -2.5 300 4" | FileCheck %s
// CHECK:      result0: 2x2xf32
// CHECK-NEXT: {{\[}}[1, -2.5],
// CHECK-NEXT:  [300, 4]]

// RUN: %{run} --entry floats --input 1x3xf32=nan,inf,-inf | FileCheck %s --check-prefix=SPECIAL
// SPECIAL: [nan, inf, -inf]

// RUN: %{run} --entry floats --input 0x5xf32= | FileCheck %s --check-prefix=EMPTY
// EMPTY:      0x5xf32
// EMPTY-NEXT: []

// One value fills the tensor, and a large tensor is abridged.
// RUN: %{run} --entry floats --input 50x50xf32=0.1 | FileCheck %s --check-prefix=LARGE
// LARGE-COUNT-3: [0.1, 0.1, 0.1, ..., 0.1, 0.1, 0.1],
// LARGE-NEXT:    {{^}} ...,
// LARGE-COUNT-3: [0.1, 0.1, 0.1, ..., 0.1, 0.1, 0.1]
// LARGE-NOT:     0.1
func.func @floats(%a: tensor<?x?xf32>) -> tensor<?x?xf32> {
  return %a : tensor<?x?xf32>
}

// RUN: %{run} --entry others --input i64=9007199254740993 --input 3xi1=True,0,1 \
// RUN:   | FileCheck %s --check-prefix=OTHERS
// OTHERS: {{^}}9007199254740993
// OTHERS: [true, false, true]
func.func @others(%a: index, %b: tensor<3xi1>) -> (index, tensor<3xi1>) {
  return %a, %b : index, tensor<3xi1>
}

// DEFINE: %{refuse} = not %{run} --entry floats --input
// RUN: %{refuse} 2x2xf32=1,2,3 2> %t
// RUN: %{refuse} 1x2xf32=1,two 2>> %t
// RUN: %{refuse} "1x4xf32=1,5 2,5" 2>> %t
// RUN: %{refuse} 1x2xf32=1,,2 2>> %t
// RUN: %{refuse} 1x1xf16=70000 2>> %t
// RUN: %{refuse} 1x1xi8=128 2>> %t
// RUN: %{refuse} 1x1xi32=1.5 2>> %t
// RUN: %{refuse} 1x1xfloat=1 2>> %t
// RUN: %{refuse} 1,1xf32=1 2>> %t
// RUN: FileCheck %s --check-prefix=BAD < %t
// BAD: 2x2xf32 takes 4 value(s), not 3
// BAD: 'two' is not a value of f32
// BAD: expected one value between commas, not '5 2'
// BAD: expected one value between commas, not ''
// BAD: '70000' is not a value of f16
// BAD: '128' is not a value of i8
// BAD: '1.5' is not a value of i32
// BAD: 'float' is not an element type; those are i1, i8, ui8,
// BAD: '1,1' is not a size
