package embedding

import (
	"encoding/json"

	"github.com/go-synchronized/synchronized"
)

type Tagged struct {
	synchronized.Guarded[int]        // want `Tagged embeds a Guarded, so its JSON is the guarded value alone, without Name; give the Guarded a field name`
	Name                      string `json:"name"`
}

type Untagged struct {
	synchronized.Guarded[int]
	Name, Owner string
}

type Tree struct {
	Children []*Tree
	Leaves   map[string]*Untagged
}

type NothingElse struct {
	synchronized.Guarded[int]
	synchronized.Monitor
	Cache  []byte `json:"-"`
	hidden int
}

type WithName struct {
	Count synchronized.Guarded[int]
	Name  string `json:"name"`
}

type OwnMethod struct {
	synchronized.Guarded[int]
	Name  string `json:"name"`
	Inner *Untagged
}

func (*OwnMethod) MarshalJSON() ([]byte, error) { return nil, nil }

func encode(out *json.Encoder, data []byte) {
	json.Marshal(new(Untagged))     // want `Untagged embeds a Guarded, so its JSON is the guarded value alone, without Name, Owner`
	json.Unmarshal(data, new(Tree)) // want `Untagged embeds a Guarded`
	out.Encode([]*Untagged{})       // want `Untagged embeds a Guarded`
	out.Encode(new(Tagged))
	out.Encode(new(NothingElse))
	out.Encode(new(WithName))
	out.Encode(new(OwnMethod))
	out.Encode(nil)
}
