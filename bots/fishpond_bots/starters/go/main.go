// A fishpond bot. This file talks to the server, and keeps one Strategy for each running match.
package main

import (
	"bufio"
	"encoding/binary"
	"io"
	"log"
	"net"
	"os"

	"github.com/vmihailenco/msgpack/v5"
)

func main() {
	log.SetFlags(0)
	address := net.JoinHostPort(setting("FISHPOND_HOST", "127.0.0.1"), setting("FISHPOND_PORT", "7452"))
	conn, err := net.Dial("tcp", address)
	must(err)

	hello := map[string]any{"type": "hello", "protocol": 1, "name": setting("FISHPOND_NAME", "go-bot")}
	if token := os.Getenv("FISHPOND_TOKEN"); token != "" {
		hello["token"] = token
	}
	send(conn, hello)
	send(conn, map[string]any{"type": "queue", "concurrency": Concurrency})

	matches := map[string]*Strategy{}
	reader := bufio.NewReader(conn)
	for {
		body, err := receive(reader)
		if err != nil {
			return // The server has closed the connection.
		}
		message := decode[envelope](body)
		// Any other type of message is skipped: later servers will send more of them.
		switch message.Type {
		case "start":
			// After a lost connection `start` comes again, and then the whole history.
			matches[message.Match] = NewStrategy(decode[Start](body))
		case "events", "turn":
			strategy := matches[message.Match]
			for _, event := range message.Events {
				strategy.Observe(event)
			}
			if message.Type == "turn" {
				turn := decode[Turn](body)
				move := strategy.Choose(turn)
				send(conn, map[string]any{"type": "move", "match": message.Match, "turn": turn.Number, "move": move})
			}
		case "end":
			delete(matches, message.Match)
		case "done":
			return
		case "error":
			log.Printf("%s: %s", message.Code, message.Message)
			if message.Fatal {
				os.Exit(1)
			}
		}
	}
}

// A frame is a 4-byte big-endian length, then one msgpack map.
func send(conn net.Conn, message map[string]any) {
	body, err := msgpack.Marshal(message)
	must(err)
	// If the write fails, the next read finds out why.
	_, _ = conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...))
}

func receive(reader io.Reader) ([]byte, error) {
	var length uint32
	if err := binary.Read(reader, binary.BigEndian, &length); err != nil {
		return nil, err
	}
	body := make([]byte, length)
	_, err := io.ReadFull(reader, body)
	return body, err
}

func decode[T any](body []byte) (message T) {
	must(msgpack.Unmarshal(body, &message))
	return message
}

func setting(name, otherwise string) string {
	if value := os.Getenv(name); value != "" {
		return value
	}
	return otherwise
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
