package bot;

import java.util.List;

/** Something that happened. What you may not see is null. */
sealed interface Event {
    record Deal(int seat, int count, List<String> cards) implements Event {}

    /** {@code cards} is empty on a miss. */
    record Ask(int seat, int target, String what, List<String> cards) implements Event {}

    record Draw(int seat, String card, boolean lucky) implements Event {}

    /** {@code cards} left the hand of {@code source}, and {@code seat} won them. */
    record Set(int seat, int source, List<String> cards) implements Event {}

    record Out(int seat) implements Event {}

    record Forfeit(int seat, String why) implements Event {}

    /** Other games have this in place of Go Fish's events. */
    record Told(String text, Data data) implements Event {}

    /** Later servers will send more types of event. */
    record Unknown(String type) implements Event {}

    static Event from(Data event) {
        Integer seat = event.get("seat").number();
        List<String> cards = event.get("cards").texts();
        return switch (event.get("type").text()) {
            case "deal" -> new Deal(seat, event.get("count").number(), cards);
            case "ask" -> new Ask(seat, event.get("target").number(), event.get("what").text(), cards);
            case "draw" -> new Draw(seat, event.get("card").text(), event.get("lucky").flag());
            case "set" -> new Set(seat, event.get("source").number(), cards);
            case "out" -> new Out(seat);
            case "forfeit" -> new Forfeit(seat, event.get("why").text());
            case "told" -> new Told(event.get("text").text(), event.get("data"));
            default -> new Unknown(event.get("type").text());
        };
    }
}
