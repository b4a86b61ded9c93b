package sync

import (
	"fmt"
	"reflect"
	"slices"
	"sync"
	"testing"
)

// members lists what a program can select from a *T.
func members[T any]() (list []string) {
	for m := range reflect.ValueOf(new(T)).Methods() {
		list = append(list, fmt.Sprint(m.Name, " ", m.Type))
	}
	for _, f := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if f.IsExported() {
			list = append(list, fmt.Sprint(f.Name, " ", f.Type))
		}
	}
	return list
}

func TestTypesHaveExactlyTheStandardMembers(t *testing.T) {
	for _, pair := range [][2][]string{
		{members[Mutex](), members[sync.Mutex]()},
		{members[RWMutex](), members[sync.RWMutex]()},
		{members[Cond](), members[sync.Cond]()},
	} {
		if !slices.Equal(pair[0], pair[1]) || len(pair[0]) < 3 {
			t.Errorf("got %q, want %q", pair[0], pair[1])
		}
	}
}
