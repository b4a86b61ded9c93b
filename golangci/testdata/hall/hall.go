package hall

import "example.com/house/door"

func Enter(d *door.Door) {
	d.Mu.Lock()
	defer d.Mu.Unlock()
	d.Open()
}

func Leave(d *door.Door) {
	d.Mu.Lock()
	defer d.Mu.Unlock()
	d.Open() //nolint:synchronized
}
