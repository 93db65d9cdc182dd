package bot;

import java.util.List;

/**
 * The table when you are to move. Hands, counts, sets and scores go by seat.
 * They and the pond are Go Fish's, and other games have a text and a view in their place.
 * A hidden hand is null, and so is {@code timeMs} with no clock.
 */
record Turn(
        int number,
        int seat,
        List<List<String>> hands,
        List<Integer> counts,
        List<List<String>> sets,
        List<Integer> scores,
        Integer pond,
        String text,
        Data view,
        List<Move> legal,
        Integer timeMs) {

    static Turn from(Data message) {
        return new Turn(
                message.get("turn").number(),
                message.get("seat").number(),
                message.get("hands").list(Data::texts),
                message.get("counts").list(Data::number),
                message.get("sets").list(Data::texts),
                message.get("scores").list(Data::number),
                message.get("pond").number(),
                message.get("text").text(),
                message.get("view"),
                message.get("legal").list(move -> new Move(move.at(0).number(), move.at(1).text())),
                message.get("time_ms").number());
    }
}
