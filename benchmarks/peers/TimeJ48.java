import weka.classifiers.trees.J48;
import weka.core.Instances;
import weka.core.converters.ConverterUtils.DataSource;

/** WARM-UP TABLE REPEATS: J48's best time to fit the table in a warm JVM, and its leaves. */
public class TimeJ48 {
    static Instances load(String path) throws Exception {
        Instances rows = DataSource.read(path);
        rows.setClassIndex(rows.numAttributes() - 1);
        return rows;
    }

    public static void main(String[] arguments) throws Exception {
        Instances warmUp = load(arguments[0]), rows = load(arguments[1]);
        for (int round = 0; round < 5; round++) new J48().buildClassifier(warmUp);
        double best = Double.MAX_VALUE, leaves = 0;
        for (int round = 0; round < Integer.parseInt(arguments[2]); round++) {
            J48 tree = new J48();
            long start = System.nanoTime();
            tree.buildClassifier(rows);
            best = Math.min(best, (System.nanoTime() - start) / 1e9);
            leaves = tree.measureNumLeaves();
        }
        System.out.println("{\"figures\": {\"seconds\": " + best + ", \"leaves\": " + (int) leaves + "}}");
    }
}
