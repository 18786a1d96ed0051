// A result or a size that only @other can take never makes it the default.

// RUN: not ref-runner %s --result square 2> %t
// RUN: not ref-runner %s --result square --reference 2>> %t
// RUN: not ref-compile %s --result square -o %t.o 2>> %t
// RUN: not ref-compile %s --result square --emit ref -o - 2>> %t
// RUN: not ref-runner %s --size n=3 2>> %t
// RUN: FileCheck %s < %t
// CHECK-COUNT-4: 'main' has no result named 'square'
// CHECK: shape 3 does not fit 2

// RUN: ref-runner %s --entry other --result square --size n=3 --input 3xi32=3,4,5 --expect 3xi32=9,16,25
// RUN: ref-runner %s --result twice --input 2xi32=3,4 --expect 2xi32=6,8

// Nor where there is no @main.
// RUN: sed s/@main/@first/ %s | not ref-runner - --result square 2>&1 | grep "choose one of"

func.func @main(%x: tensor<2xi32> {ref.name = "x", ref.dimensions = ["n"]})
    -> (tensor<2xi32> {ref.name = "twice"}) {
  %y = arith.addi %x, %x : tensor<2xi32>
  return %y : tensor<2xi32>
}

func.func @other(%x: tensor<?xi32> {ref.dimensions = ["n"]})
    -> (tensor<?xi32> {ref.name = "square"}) {
  %y = arith.muli %x, %x : tensor<?xi32>
  return %y : tensor<?xi32>
}
