// Any names of dimensions give helpers that compile, and that differ.

// RUN: ref-compile %s -o %t.o --header %t.h
// RUN: FileCheck %s < %t.h
// RUN: %cc -std=c99 -trigraphs -Wall -pedantic -Werror -fsyntax-only -include %t.h -x c /dev/null

// CHECK: void model_set_past_1(
// CHECK: void model_set_past_12(
// CHECK: void model_set_size(
// CHECK: void model_set_size2(
// CHECK: void model_set_error(

!t = tensor<?x?x?x?x?xf32>
func.func @main(%x: !t {ref.dimensions = ["past + 1", "past-1", "批", "长", "*/\n#error"]}) -> !t {
  return %x : !t
}
