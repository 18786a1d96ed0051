// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{run} = ref-runner %s
// DEFINE: %{inputs} = --input a=2xi32=5,7 --input a=b=2xi32=1,2

// Names come in any order, and the longest that fits is meant. What has no name
// takes the places that are left.
// RUN: %{run} --input a=b=2xi32=1,2 --input a=2xi32=5,7 --expect 2xi32=6,9 --expect 2xi32=4,5
// RUN: %{run} --input 2xi32=1,2 --input a=2xi32=5,7 --expect 2xi32=4,5 --expect sum=2xi32=6,9

// Named results may be just some, and a path may hold a `=`.
// RUN: %{run} %{inputs} --output difference=d=1.npy
// RUN: ls | count 1
// RUN: %{run} --input d=1.npy --input d=1.npy --expect sum=2xi32=8,10

// RUN: %{run} %{inputs} --result difference --result sum --expect 2xi32=4,5 --expect 2xi32=6,9
// RUN: %{run} %{inputs} --result difference --expect 2xi32=4,5 --reference

// RUN: %{run} --describe | FileCheck %s --check-prefix=OPEN --match-full-lines
// OPEN:      input 0 'a': ?xi32 [n]
// OPEN-NEXT: input 1 'a=b': ?xi32 [n]
// OPEN-NEXT: result 0 'sum': ?xi32 [n]
// OPEN-NEXT: result 1 'difference': ?xi32

// RUN: %{run} --describe --size n=3 --result difference | FileCheck %s --check-prefix=FIXED
// FIXED:      input 0 'a': 3xi32
// FIXED-NEXT: input 1 'a=b': 3xi32
// FIXED-NEXT: result 0 'difference'
// FIXED-NOT:  result

// RUN: %{run} --describe --json | %python -m json.tool --compact | FileCheck %s --check-prefix=JSON
// JSON: {"dimensions":["n"],"name":"a","shape":[null],"type":"i32"}

// RUN: %{run} --size n=3 2>&1 | FileCheck %s --check-prefix=RANDOM
// RANDOM-NOT: note
// RANDOM:     sum: 3xi32

// RUN: not %{run} --input a=2xi32=1 2> %t.errors
// RUN: not %{run} --input a=2xi32=1 --input a=2xi32=1 2>> %t.errors
// RUN: %{run} %{inputs} --output sum=sum.npy
// RUN: not %{run} --input a=sum.npy --input c=sum.npy 2>> %t.errors
// RUN: not %{run} --result product 2>> %t.errors
// RUN: not %{run} --size m=3 2>> %t.errors
// RUN: not %{run} --size n=-1 2>> %t.errors
// RUN: not %{run} --size 3 2>> %t.errors
// RUN: not %{run} --size n=3 %{inputs} 2>> %t.errors
// RUN: not %{run} --input 2xi32=1 --input 3xi32=1 2>> %t.errors
// RUN: not %{run} --input 2xi32=1 --input 3xi32=1 --no-specialize 2>> %t.errors
// RUN: not %{run} --input 2xi32=1 --input 3xi32=1 --reference 2>> %t.errors
// RUN: FileCheck %s < %t.errors
// CHECK: no --input is given for 'a=b'
// CHECK: --input is given twice for 'a'
// CHECK: 'main' has no input named 'c'
// CHECK: 'main' has no result named 'product'
// CHECK: no input has a dimension named 'm'; the names are n
// CHECK: the size of 'n' is negative
// CHECK: --size takes a name and a number
// CHECK: holds 2xi32, but input 0 wants 3xi32
// CHECK-COUNT-3: 'n' is 2 in input 'a', but 3 in input 'a=b'
func.func @main(%a: tensor<?xi32> {ref.name = "a", ref.dimensions = ["n"]},
                %b: tensor<?xi32> {ref.name = "a=b", ref.dimensions = ["n"]})
    -> (tensor<?xi32> {ref.name = "sum", ref.dimensions = ["n"]},
        tensor<?xi32> {ref.name = "difference"}) {
  %sum = arith.addi %a, %b : tensor<?xi32>
  %difference = arith.subi %a, %b : tensor<?xi32>
  return %sum, %difference : tensor<?xi32>, tensor<?xi32>
}
