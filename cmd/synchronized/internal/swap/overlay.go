package swap

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
)

// overlayFile is the format of the go command's -overlay.
type overlayFile struct{ Replace map[string]string }

// ReadOverlay returns what stands in for each file, by absolute path.
func ReadOverlay(file string) (map[string]string, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var o overlayFile
	if err := json.Unmarshal(text, &o); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	absolute := map[string]string{}
	for path, backing := range o.Replace {
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		absolute[path] = backing
	}
	return absolute, nil
}

// adoptOverlay starts from the user's overlay, since the go command takes only one.
func (b *build) adoptOverlay() (err error) {
	if b.Overlay != "" {
		b.overlay, err = ReadOverlay(b.Overlay)
	}
	return err
}

// read returns a file as the go command would see it.
func (b *build) read(path string) ([]byte, error) {
	if backing, ok := b.overlay[path]; ok {
		path = backing
	}
	return os.ReadFile(path)
}

// write puts a file in a new directory. Coverage profiles need it to keep its name.
func (b *build) write(name string, text []byte) (path string, err error) {
	b.written++
	path = filepath.Join(b.scratch, strconv.Itoa(b.written), filepath.Base(name))
	if err := os.Mkdir(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, text, 0o666)
}

// replace makes the go command see text at path.
func (b *build) replace(path string, text []byte) (err error) {
	b.overlay[path], err = b.write(path, text)
	return err
}

func (b *build) writeOverlay(parts parts) (path string, err error) {
	o := overlayFile{maps.Clone(b.overlay)}
	for _, p := range parts {
		if p.alone == "" {
			maps.Copy(o.Replace, p.swapped)
		}
	}
	text, err := json.Marshal(o)
	if err != nil {
		return "", err
	}
	return b.write("overlay.json", text)
}
