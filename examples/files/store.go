package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/go-synchronized/synchronized"
)

// maxDepth bounds the number of locks that one path takes.
const maxDepth = 64

// Besides these, a store's errors wrap fs.ErrNotExist, fs.ErrExist, fs.ErrInvalid
// or the context's error.
var (
	errIsDir  = errors.New("is a directory")
	errNotDir = errors.New("a parent is not a directory")
)

// A store is a tree of files in memory. The zero value is empty. Paths are as
// io/fs has them: "docs/a.txt", with no slash at either end.
//
// An operation locks the paths that it changes for writing, and the directories
// above them for reading. So files in one directory change in parallel, while
// moving or removing the directory waits for them all.
type store struct {
	paths synchronized.RWKeyed[string]
	root  directory
}

// A directory has a lock of its own for the moment that an entry is read or
// changed, since the operations on its entries share the lock of its path.
type directory = synchronized.Guarded[map[string]entry]

// An entry is a directory if dir is set, and otherwise a file.
type entry struct {
	dir  *directory
	data []byte
}

// read returns a copy of the file's contents.
func (s *store) read(ctx context.Context, path string) (data []byte, err error) {
	err = s.locked(ctx, "read", nil, []string{path}, func() error {
		_, e, err := s.find(path)
		if e.dir != nil {
			return errIsDir
		}
		data = slices.Clone(e.data)
		return err
	})
	return data, err
}

// write creates or replaces a file, and makes the directories that it lacks.
func (s *store) write(ctx context.Context, path string, data []byte) error {
	return s.locked(ctx, "write", []string{path}, nil, func() error {
		if _, old, _ := s.find(path); old.dir != nil {
			return errIsDir
		}
		return s.put(path, entry{data: slices.Clone(data)})
	})
}

// rename moves a file or a directory to a path that is not in use, and makes the
// directories that it lacks.
func (s *store) rename(ctx context.Context, from, to string) error {
	return s.locked(ctx, "rename", []string{from, to}, nil, func() error {
		parent, e, err := s.find(from)
		if err != nil {
			return err
		}
		if strings.HasPrefix(to, from+"/") {
			return fmt.Errorf("%w: it can't move into itself", fs.ErrInvalid)
		}
		if _, _, err := s.find(to); err == nil {
			return fs.ErrExist
		}
		if err := s.put(to, e); err != nil {
			return err
		}
		unlink(parent, from)
		return nil
	})
}

// remove deletes a file, or a directory with all that is in it.
func (s *store) remove(ctx context.Context, path string) error {
	return s.locked(ctx, "remove", []string{path}, nil, func() error {
		parent, _, err := s.find(path)
		if err == nil {
			unlink(parent, path)
		}
		return err
	})
}

// locked runs f with these paths locked, and the directories above them locked for
// reading. DoSet takes them all in one order, so no two operations deadlock.
func (s *store) locked(ctx context.Context, op string, write, read []string, f func() error) error {
	named := slices.Concat(write, read)
	for _, path := range named {
		if !fs.ValidPath(path) || path == "." || strings.Count(path, "/") >= maxDepth {
			return fmt.Errorf(`%s %q: %w: a path is 1 to %d names in UTF-8 with "/" between them, none of them empty, "." or ".."`, op, path, fs.ErrInvalid, maxDepth)
		}
		for i, c := range path {
			if c == '/' {
				read = append(read, path[:i])
			}
		}
	}
	if err := s.paths.DoSet(ctx, write, read, f); err != nil {
		return fmt.Errorf("%s %q: %w", op, named, err)
	}
	return nil
}

// find returns the entry at path, and the directory that has it.
func (s *store) find(path string) (parent *directory, e entry, err error) {
	e.dir = &s.root
	for name := range strings.SplitSeq(path, "/") {
		parent = e.dir
		if parent == nil {
			return nil, entry{}, errNotDir
		}
		var ok bool
		parent.Do(func(entries *map[string]entry) { e, ok = (*entries)[name] })
		if !ok {
			return nil, entry{}, fs.ErrNotExist
		}
	}
	return parent, e, nil
}

// put sets the entry at path, and makes the directories that it lacks.
func (s *store) put(path string, e entry) error {
	dir := &s.root
	names := strings.Split(path, "/")
	for i, name := range names {
		if dir == nil {
			return errNotDir
		}
		dir.Do(func(entries *map[string]entry) {
			if *entries == nil {
				*entries = map[string]entry{}
			}
			if i == len(names)-1 {
				(*entries)[name] = e
			} else if _, ok := (*entries)[name]; !ok {
				(*entries)[name] = entry{dir: new(directory)}
			}
			dir = (*entries)[name].dir
		})
	}
	return nil
}

func unlink(parent *directory, path string) {
	name := path[strings.LastIndexByte(path, '/')+1:]
	parent.Do(func(entries *map[string]entry) { delete(*entries, name) })
}
