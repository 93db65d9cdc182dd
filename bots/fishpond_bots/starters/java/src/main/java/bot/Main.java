package bot;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.msgpack.core.MessageBufferPacker;
import org.msgpack.core.MessagePack;

/** Talks to the server, and keeps one Strategy for each running match. */
public final class Main {
    private final Map<String, Strategy> matches = new HashMap<>();
    private final Socket socket;

    private Main(Socket socket) {
        this.socket = socket;
    }

    public static void main(String[] args) {
        String host = setting("FISHPOND_HOST", "127.0.0.1");
        int port = Integer.parseInt(setting("FISHPOND_PORT", "7452"));
        try (Socket socket = new Socket(host, port)) {
            socket.setTcpNoDelay(true);
            new Main(socket).play();
        } catch (IOException error) {
            System.err.println("can't play at " + host + ":" + port + ": " + error);
            System.exit(1);
        }
    }

    private void play() throws IOException {
        String token = setting("FISHPOND_TOKEN", null);
        MessageBufferPacker hello = begin("hello", token == null ? 2 : 3);
        hello.packString("protocol").packInt(1);
        hello.packString("name").packString(setting("FISHPOND_NAME", "java-bot"));
        if (token != null) {
            hello.packString("token").packString(token);
        }
        send(hello);
        MessageBufferPacker queue = begin("queue", 1);
        queue.packString("concurrency").packInt(Strategy.CONCURRENCY);
        send(queue);

        DataInputStream input = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        for (byte[] body = receive(input); body != null; body = receive(input)) {
            handle(new Data(MessagePack.newDefaultUnpacker(body).unpackValue()));
        }
    }

    private void handle(Data message) throws IOException {
        String match = message.get("match").text();
        Strategy strategy = matches.get(match);
        switch (message.get("type").text()) {
            // After a lost connection `start` comes again, and then the whole history.
            case "start" -> matches.put(match, new Strategy(Start.from(message)));
            case "events" -> message.get("events").list(Event::from).forEach(strategy::observe);
            case "turn" -> {
                message.get("events").list(Event::from).forEach(strategy::observe);
                Turn turn = Turn.from(message);
                Move move = strategy.choose(turn);
                MessageBufferPacker reply = begin("move", 3);
                reply.packString("match").packString(match);
                reply.packString("turn").packInt(turn.number());
                reply.packString("move").packArrayHeader(2).packInt(move.target()).packString(move.what());
                send(reply);
            }
            case "end" -> matches.remove(match);
            case "done" -> System.exit(0);
            case "error" -> {
                System.err.println(message.get("code").text() + ": " + message.get("message").text());
                if (message.get("fatal").flag()) {
                    System.exit(1);
                }
            }
            default -> {} // Later servers will send more types of message.
        }
    }

    private static MessageBufferPacker begin(String type, int fields) throws IOException {
        MessageBufferPacker packer = MessagePack.newDefaultBufferPacker();
        packer.packMapHeader(fields + 1).packString("type").packString(type);
        return packer;
    }

    /** A frame is a 4-byte big-endian length, then one msgpack map. */
    private void send(MessageBufferPacker message) {
        byte[] body = message.toByteArray();
        try {
            socket.getOutputStream().write(ByteBuffer.allocate(4 + body.length).putInt(body.length).put(body).array());
        } catch (IOException closed) {
            // The next read finds out why.
        }
    }

    /** Returns null once the server has closed the connection. */
    private static byte[] receive(DataInputStream input) {
        try {
            byte[] body = new byte[input.readInt()];
            input.readFully(body);
            return body;
        } catch (IOException closed) {
            return null;
        }
    }

    private static String setting(String name, String otherwise) {
        String value = System.getenv(name);
        return value == null || value.isEmpty() ? otherwise : value;
    }
}
