package descriptor

import (
	"reflect"
	"slices"
	"testing"
)

func TestEveryFieldCanBeAddedUp(t *testing.T) {
	var check func(reflect.Type)
	check = func(of reflect.Type) {
		for field := range of.Fields() {
			if kind := field.Type.Kind(); kind == reflect.Struct {
				check(field.Type)
			} else if !field.IsExported() || !slices.Contains([]reflect.Kind{reflect.Slice, reflect.Map, reflect.String}, kind) {
				t.Errorf("%s.%s has to be an exported list, map or regular expression", of, field.Name)
			}
		}
	}
	check(reflect.TypeFor[Ecosystem]())
}
